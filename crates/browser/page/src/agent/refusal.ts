// The ways in which the agent declines an action. Each promises that the page received nothing.

/** The driver's fault codes, and `changed`, on which it looks again. */
export type Reason =
  | "changed"
  | "click_intercepted"
  | "element_offscreen"
  | "element_disabled"
  | "value_refused"
  | "device_busy";

export class Refusal {
  constructor(
    readonly reason: Reason,
    readonly message = "",
  ) {}
}

/** A page's text, fit to stand in a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}…` : text);
}
