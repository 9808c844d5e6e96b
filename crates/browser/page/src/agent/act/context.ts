// Checks, at the instant of the input, that a target's row still reads as it did when the driver
// looked. Any doubt sends the driver back to look again, where the finer judgement is made.

import { Refusal } from "../refusal";
import { isRow, type Line, State } from "../see/line";
import { last, mutatedLines } from "../see/look";
import { TIME } from "../see/ticking";

const MOST_ROW_LINES = 80;
const NEIGHBOURS = 10;
const LIVE = /^(status|alert|log|timer|marquee|progressbar)$/;

interface Context {
  labels: string;
  /** The first label of a row that has look-alikes. */
  owner: string;
}

export interface Target {
  readonly key: number;
  readonly element: Element;
  /** The look in which it was found, and what it read then. */
  readonly found: { root: Line; context: Context };
  context: Context;
}

/** The lines from the root down to the one with this key. */
function pathTo(line: Line, key: number): Line[] | null {
  if (line.key === key) return [line];
  for (const child of line.children) {
    const path = child.holdsTarget ? pathTo(child, key) : null;
    if (path) return [line, ...path];
  }
  return null;
}

function flatten(lines: readonly Line[], into: Line[] = []): Line[] {
  for (const line of lines) {
    if (into.length > MOST_ROW_LINES) break;
    if (LIVE.test(line.role)) continue;
    into.push(line);
    flatten(line.children, into);
  }
  return into;
}

function label(line: Line): string {
  // Fractions of a second would never hold still.
  const steady = line.name.replace(TIME, (time) => time.replace(/[.,]\d+$/, ""));
  const address = line.attributes.find(([name]) => name === "url") ?? "";
  return (line.is(State.Ticking) ? steady.replace(/\d+/g, "") : steady) + address;
}

function contextOf(path: Line[]): Context {
  const target = path.at(-1) as Line;
  if (target.is(State.Scrollable)) return { labels: "", owner: "" };
  const isTwin = (line: Line): boolean =>
    line !== target && line.role === target.role && line.name === target.name;
  const saysMore = (lines: Line[]): boolean => lines.some((line) => line !== target && line.name);
  let around = flatten([target]);
  let hasLookAlikes = false;
  for (let depth = path.length - 2; depth >= 0 && !hasLookAlikes; depth--) {
    const [container, inner] = path.slice(depth) as [Line, Line];
    const at = container.children.indexOf(inner);
    const isSmall = depth > 0 && container.size <= MOST_ROW_LINES;
    const near = container.children.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS);
    const wider = flatten(
      isSmall || isRow(container) ? [container] : near.filter((it) => it.size <= NEIGHBOURS),
    );
    hasLookAlikes = wider.some(isTwin);
    if (!saysMore(around) || (isSmall && !hasLookAlikes)) around = wider;
    hasLookAlikes ||= isRow(container) && saysMore(around);
    if (!isSmall) break;
  }
  const owner = hasLookAlikes ? around.find((line) => line !== target && line.name) : undefined;
  return { labels: [target, ...around].map(label).join("\n"), owner: owner ? label(owner) : "" };
}

function contextNow(target: Target): Context | null {
  const root = mutatedLines() ?? last.root;
  if (root === target.found.root) return target.found.context;
  const path = root && target.element.isConnected ? pathTo(root, target.key) : null;
  return path && contextOf(path);
}

/** The target as the last look had it. */
export function targetOf(key: number): Target {
  const path = last.root && pathTo(last.root, key);
  if (!path) throw new Refusal("changed");
  const found = { root: path[0] as Line, context: contextOf(path) };
  return { key, element: (path.at(-1) as Line).node as Element, found, context: found.context };
}

export function stillReadsTheSame(target: Target): boolean {
  return contextNow(target)?.labels === target.context.labels;
}

/** A weaker check, for when the action's own first events may have changed the row. */
export function hasSameOwner(target: Target): boolean {
  return !target.context.owner || (contextNow(target) ?? target.context).owner === target.context.owner;
}

/** Takes in changes that the action itself has just made, such as a hint that focus shows. */
export function acceptChanges(target: Target): void {
  const now = contextNow(target);
  if (!now || !hasSameOwner(target)) throw new Refusal("changed");
  target.context = now;
}
