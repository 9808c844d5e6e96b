// Finds clocks and counters: text whose digits keep changing with no input. A list that shifts or
// sorts its rows must never pass for one, since its numbers say which row is which.

import { tidy } from "../dom";
import { type Line, State } from "./line";

export const TIME = /\d+:\d\d(:\d\d)?([.,]\d+)?/g;
const NUMBER = /\d+([.,]\d+)*/g;
const OUT_OF = /(?<=\d) *(\/|of) *\d+/g;
const MOST_CHARS = 200;
/** Changes this soon after input or scrolling are taken to be its result. */
const QUIET_MS = 150;

const ticks = new WeakMap<Node, number>();
let disturbedAt = -Infinity;

export function noteDisturbance(): void {
  disturbedAt = performance.now();
}

function rewrite(record: MutationRecord): [holder: Node, before: string, after: string] | null {
  const { target, removedNodes, addedNodes } = record;
  if (record.type === "characterData") {
    return target.parentNode && [target.parentNode, record.oldValue ?? "", (target as Text).data];
  }
  if (record.type !== "childList" || removedNodes.length !== 1 || addedNodes.length !== 1) return null;
  const [before, after] = [removedNodes[0], addedNodes[0]];
  return before instanceof Text && after instanceof Text ? [target, before.data, after.data] : null;
}

export function noteRewrites(records: MutationRecord[]): void {
  const rewrites = records.map(rewrite).filter((it) => it !== null && it[1] !== it[2]) as [
    Node,
    string,
    string,
  ][];
  const earlier = new Set(rewrites.map(([, before]) => before));
  const textMoved = rewrites.some(([, , after]) => earlier.has(after));
  const isQuiet = performance.now() - disturbedAt > QUIET_MS;
  for (const [holder, before, after] of rewrites) {
    const alike = after.length < MOST_CHARS && before.replace(NUMBER, "") === after.replace(NUMBER, "");
    if (!alike || textMoved) ticks.delete(holder);
    else if (isQuiet) ticks.set(holder, (ticks.get(holder) ?? 0) + 1);
  }
}

export function isRestless(holder: Element): boolean {
  return (ticks.get(holder) ?? 0) >= 2;
}

/** A ticking line's digits are all ignored, so it may hold no number besides the one that ticks. */
export function hasOneReading(text: string): boolean {
  return (text.replace(TIME, "0").replace(OUT_OF, "").match(NUMBER) ?? []).length === 1;
}

/** A row's first words say whose it is, unless they are a time. */
export function steadyFirstLabel(row: Line): void {
  let first: Line | undefined = row;
  while (first && !first.name) first = first.children.find((child) => child.name || child.size > 1);
  if (first?.is(State.Ticking) && tidy(first.name).search(TIME) < 0) {
    first.states &= ~State.Ticking;
    first.sentAt = -1;
  }
}
