import type { ReactNode } from "react";
import { Button } from "../ui/button";
import type { DataParts } from "./messages";

interface Props {
  choice: DataParts["device-choice"];
  /** Absent once the chat has moved on. */
  onPick?(id: string, label: string): void;
}

export function DeviceChoice({ choice: { devices }, onPick }: Props): ReactNode {
  return (
    <section aria-label="Device choice" className="space-y-3 rounded-xl border bg-raised p-4 shadow-xs">
      <h2 className="font-medium">{devices.length > 0 ? "Which device?" : "No device can do that"}</h2>
      {devices.length === 0 && <p className="text-soft">Connect one that can, and ask again.</p>}
      <div className="flex flex-wrap gap-2 empty:hidden">
        {devices.map(({ id, label }) => (
          <Button key={id} disabled={!onPick} onClick={() => onPick?.(id, label)}>
            <span className="truncate">{label}</span>{" "}
            <span className="font-normal text-soft text-xs">{id}</span>
          </Button>
        ))}
      </div>
    </section>
  );
}
