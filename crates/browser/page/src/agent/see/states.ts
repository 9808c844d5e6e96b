// The states and attributes that markup gives a line.

import { tidy } from "../dom";
import { type Line, State } from "./line";
import { referredBy, referredText } from "./names";
import { page } from "./page";

const MOST_URL_CHARS = 200;

const BY_ATTRIBUTE = new Map<string, Record<string, State>>([
  ["aria-checked", { true: State.Checked, mixed: State.Mixed }],
  ["aria-pressed", { true: State.Pressed, mixed: State.Mixed }],
  ["aria-selected", { true: State.Selected }],
  ["aria-current", { true: State.Selected, page: State.Selected, step: State.Selected }],
  ["aria-expanded", { true: State.Expanded, false: State.Collapsed }],
  ["aria-disabled", { true: State.Disabled }],
  ["aria-readonly", { true: State.Readonly }],
  ["aria-required", { true: State.Required }],
  ["aria-invalid", { true: State.Invalid }],
  ["aria-busy", { true: State.Busy }],
  ["aria-modal", { true: State.Modal }],
  ["aria-multiselectable", { true: State.Multiple }],
  ["draggable", { true: State.Draggable }],
]);

export function declaredStates(element: Element, attributes: readonly string[]): number {
  let states = 0;
  for (const name of attributes) states |= BY_ATTRIBUTE.get(name)?.[element.getAttribute(name) ?? ""] ?? 0;
  return states;
}

/** Nothing for a link that only runs a script or moves within the page. */
function addressOf(link: HTMLAnchorElement): string {
  const written = link.getAttribute("href") ?? "";
  if (/^\s*($|#(?![/!].)|javascript:|data:|blob:)/i.test(written)) return "";
  const { href } = link;
  const address = href.startsWith(page.site) ? href.slice(page.site.length - 1) : href;
  return address.length > MOST_URL_CHARS ? `${address.slice(0, MOST_URL_CHARS)}…` : address;
}

export function describeMarkup(line: Line, element: Element, tag: string, usesAria: boolean): void {
  if (tag === "a" && element instanceof HTMLAnchorElement) line.note("url", addressOf(element));
  else if (line.role === "heading") line.note("level", element.ariaLevel ?? /\d/.exec(tag)?.[0]);
  else if (tag === "summary") line.states |= element.matches("[open] > *") ? State.Expanded : State.Collapsed;
  else if (tag === "dialog" && element.matches(":modal")) line.states |= State.Modal;
  else if (tag === "progress" && element instanceof HTMLProgressElement && element.position >= 0) {
    line.value = `${Math.round(element.position * 100)}%`;
  } else if (tag === "meter" && element instanceof HTMLMeterElement) line.value = String(element.value);
  if (!usesAria) return;
  line.value ||= line.is(State.Password) ? "" : tidy(element.ariaValueText ?? element.ariaValueNow ?? "");
  if (element.ariaSort !== "none") line.note("sort", element.ariaSort);
  if (line.is(State.Invalid))
    line.note("error", referredText(element, referredBy(element, "aria-errormessage")));
}
