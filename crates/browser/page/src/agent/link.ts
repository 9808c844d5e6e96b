// The agent's two lines out: to the hooks in the page's world, and to the driver.

import { HANDSHAKE, Hint, Say } from "../channel";
import { closedRoots } from "./dom";

declare const tapwrightReport: (report: string) => void;

const hints = new WeakMap<Node, number>();
let channel: EventTarget | null = null;

export const hooks = {
  /** Every hint given so far, about any node. */
  anywhere: 0,
  busy: false,
  onIdle: (): void => {},
  onHint: (_about: Node, _what: Hint): void => {},
};

export function hintsOf(node: Node): number {
  return hints.get(node) ?? 0;
}

export function tell(what: Say.Forget | Say.Blame | Say.BlameAll): void {
  if (what === Say.Forget) hooks.busy = false;
  channel?.dispatchEvent(new Event(what));
}

/** Reaches the driver even if the page then hangs, navigates or closes. */
export function report(what: "began" | "landed" | "blocked" | "download", why?: string): void {
  tapwrightReport(JSON.stringify({ what, why }));
}

function takeHints(event: Event): void {
  for (const { relatedTarget: about, detail: what } of (event as PointerEvent).getPredictedEvents()) {
    if (!(about instanceof Node)) continue;
    hooks.anywhere |= what;
    if (what === Hint.ShadowRoot) closedRoots.set((about as ShadowRoot).host, about as ShadowRoot);
    else if (what !== Hint.Restyled && hintsOf(about) & what) continue;
    hints.set(about, hintsOf(about) | what);
    hooks.onHint(about, what);
  }
}

export function awaitHooks(): void {
  const shake = (event: Event): void => {
    channel = (event as FocusEvent).relatedTarget;
    channel?.addEventListener(Say.Hints, takeHints);
    channel?.addEventListener(Say.Busy, () => {
      hooks.busy = true;
    });
    channel?.addEventListener(Say.Idle, () => {
      hooks.busy = false;
      hooks.onIdle();
    });
  };
  addEventListener(HANDSHAKE, shake, { once: true });
}
