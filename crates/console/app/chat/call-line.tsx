import type { ReactNode } from "react";
import type { Input } from "./messages";

/** The arguments that best say what a call is about. */
const SUBJECTS = ["url", "app", "goal", "to", "key", "text", "secret", "find", "direction", "name", "ref"];

/** `open_page` gives "Open page". */
export const toolTitle = (name: string): string =>
  name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export function CallLine({ tool, input }: { tool: string; input: Input }): ReactNode {
  const isText = (value: unknown): value is string => typeof value === "string";
  return (
    <span className="flex min-w-0 grow items-baseline gap-2 text-soft">
      <span className="shrink-0 font-medium text-ink">{toolTitle(tool)}</span>{" "}
      <span className="flex-1 truncate">{SUBJECTS.map((name) => input[name]).find(isText)}</span>{" "}
      {isText(input.deviceId) && <span className="max-w-1/3 truncate text-xs">{input.deviceId}</span>}
    </span>
  );
}
