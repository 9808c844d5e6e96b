import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

const LOOKS = {
  primary: "bg-accent text-on-fill not-disabled:hover:opacity-90",
  danger: "bg-bad text-on-fill not-disabled:hover:opacity-90",
  plain: "border bg-raised shadow-xs not-disabled:hover:bg-wash",
  quiet: "text-soft not-disabled:hover:bg-wash not-disabled:hover:text-ink",
};

const SHAPE = "inline-flex shrink-0 items-center justify-center rounded-lg font-medium disabled:opacity-40";

type Look = keyof typeof LOOKS;
type Props = ComponentProps<"button"> & { look?: Look };

/** For a link that should look like a button. */
export const buttonClass = (look: Look): string =>
  `${SHAPE} min-h-9 max-w-full gap-2 px-3 py-1.5 ${LOOKS[look]}`;

export function Button({ look = "plain", className = "", ...props }: Props): ReactNode {
  return <button type="button" className={`${buttonClass(look)} ${className}`} {...props} />;
}

export function IconButton({
  label,
  icon: Icon,
  look = "quiet",
  className = "",
  ...props
}: Props & { label: string; icon: LucideIcon }): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={`${SHAPE} size-8 ${LOOKS[look]} ${className}`}
      {...props}
    >
      <Icon />
    </button>
  );
}
