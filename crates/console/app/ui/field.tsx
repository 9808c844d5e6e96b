import type { ComponentProps, ReactNode } from "react";

// Phones zoom in on a field whose text is smaller than 16 pixels.
const BOX = "block w-full rounded-lg border border-edge bg-page px-3 py-2 font-normal max-md:text-base";
const LABEL = "block space-y-1.5 font-medium";

export function Field({ label, ...props }: ComponentProps<"input"> & { label: string }): ReactNode {
  return (
    <label className={LABEL}>
      <span className="block">{label}</span>
      <input className={BOX} {...props} />
    </label>
  );
}

export function LongField({ label, ...props }: ComponentProps<"textarea"> & { label: string }): ReactNode {
  return (
    <label className={LABEL}>
      <span className="block">{label}</span>
      <textarea className={`${BOX} field-sizing-content min-h-10`} {...props} />
    </label>
  );
}
