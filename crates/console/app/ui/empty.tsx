import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}

/** Fills a space that has nothing to show, and says how to change that. */
export function Empty({ icon: Icon, title, children }: Props): ReactNode {
  return (
    <div className="m-auto flex w-full max-w-xs flex-col items-center gap-2 p-4 text-center">
      <span className="mb-1 grid size-11 place-items-center rounded-xl border bg-raised text-soft shadow-xs">
        <Icon className="size-5" />
      </span>
      <h2 className="font-medium">{title}</h2>
      <div className="w-full space-y-4 text-balance text-soft">{children}</div>
    </div>
  );
}
