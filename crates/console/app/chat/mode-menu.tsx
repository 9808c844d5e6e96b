import { Check, ChevronDown, Eye, Hand, type LucideIcon, Zap } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { MENU_ITEM, Menu } from "../ui/menu";
import type { Mode } from "./messages";

const MODES: Record<Mode, { name: string; icon: LucideIcon; meaning: string }> = {
  auto: { name: "Auto", icon: Zap, meaning: "Acts at once. Still asks before installs, runs and deleting." },
  ask: { name: "Ask", icon: Hand, meaning: "Asks you before every action." },
  manual: { name: "Manual", icon: Eye, meaning: "Looks and explains, and never acts." },
};

export function ModeMenu({ mode, onChange }: { mode: Mode; onChange(mode: Mode): void }): ReactNode {
  const { name, icon: Icon } = MODES[mode];
  return (
    <Menu
      button={
        <Button look="quiet" aria-label={`Mode: ${name}`} className="-ml-0.5">
          <Icon /> {name} <ChevronDown className="-ml-1 size-3.5" />
        </Button>
      }
    >
      <DropdownMenu.RadioGroup value={mode} onValueChange={(value) => onChange(value as Mode)}>
        {Object.entries(MODES).map(([value, { name, icon: Icon, meaning }]) => (
          <DropdownMenu.RadioItem key={value} value={value} className={MENU_ITEM}>
            <Icon className="mt-0.5 text-soft" />
            <span className="grow">
              <span className="block font-medium">{name}</span>
              <span className="block text-soft text-xs">{meaning}</span>
            </span>
            <Check className={`mt-0.5 text-accent ${value === mode ? "" : "invisible"}`} />
          </DropdownMenu.RadioItem>
        ))}
      </DropdownMenu.RadioGroup>
      <p className="mt-1 border-t px-2.5 pt-2 pb-1.5 text-soft text-xs">It applies from your next message.</p>
    </Menu>
  );
}
