import type { ReactNode } from "react";

export function Logo({ className = "" }: { className?: string }): ReactNode {
  return (
    <p className={`flex items-center gap-2 font-semibold tracking-tight ${className}`}>
      <img src="/icon.svg" alt="" className="size-[1.5em]" />
      Tapwright
    </p>
  );
}
