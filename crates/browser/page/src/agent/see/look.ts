// One look at the document, sent as its difference from the look that the driver has.

import { Hint } from "../../channel";
import { isWithin } from "../dom";
import { hooks } from "../link";
import { changes, findChanges, flushMutations, watchRoot } from "./changes";
import { entries, entryOf, Stale } from "./entry";
import { toLines } from "./flow";
import { type Attribute, Line, State } from "./line";
import { page, survey } from "./page";
import { linesInView } from "./view";
import { notable, walk } from "./walk";

type Written = [number, number, string, string, number, string, readonly Attribute[]];

export interface Look {
  version: number;
  /** Pairs of a start in the driver's copy, or -1 for the next of `fresh`, and a count. */
  runs: number[];
  fresh: Written[];
  inView: number[];
  /** The places of the frames' lines. */
  frames: number[];
  /** Markup has been parsed that may hold closed shadow roots. */
  parsed: boolean;
  loading: boolean;
}

export const last = {
  version: 0,
  root: null as Line | null,
  /** In reading order. */
  lines: [] as Line[],
  changeCount: 0,
};

function modalDialogs(): Line[] {
  for (const entry of notable) if (!entry.element.isConnected) notable.delete(entry);
  const shown = [...notable].filter(({ element }) => element.checkVisibility({ visibilityProperty: true }));
  return shown.flatMap(({ line }) => (line?.is(State.Modal) ? [line] : []));
}

/** The open modal dialog. With `native`, only one that makes the rest of the page inert. */
export function modal(native: boolean): Line | undefined {
  const open = modalDialogs().filter((line) => !native || (line.node as Element).matches(":modal"));
  return open.findLast((line) => isWithin(page.focused, line.node as Element)) ?? open.at(-1);
}

function build(): Line {
  const root = new Line(0, document, "page", document.title);
  root.note("url", location.href.slice(0, 2000));
  const html = document.documentElement;
  if (!html) return root;
  const entry = entryOf(html);
  if (entry.stale !== Stale.No) walk(entry, 0, false);
  const scroller = document.scrollingElement;
  if (window !== top && scroller && scroller.scrollHeight > innerHeight + 1) root.states = State.Scrollable;
  const dialog = modal(true);
  return root.adopt(dialog ? [dialog] : toLines(entry, entry.pieces));
}

/** The page's lines after its latest mutations, or nothing if there were none since the last look. */
export function mutatedLines(): Line | null {
  flushMutations();
  if (changes.count === last.changeCount) return null;
  survey();
  return build();
}

export function look(have: number, restyled: boolean): Look {
  watchRoot(document);
  if (document.documentElement) findChanges(entryOf(document.documentElement), restyled);
  const root = build();
  const known = have === last.version ? last.lines : [];
  const [lines, runs, fresh, frames]: [Line[], number[], Written[], number[]] = [[], [], [], []];
  let expected = Number.NaN;
  const send = (line: Line, depth: number): void => {
    const from =
      line.sentAt >= 0 && known[line.sentAt] === line && line.sentDepth === depth ? line.sentAt : -1;
    if (from < 0)
      fresh.push([depth, line.key, line.role, line.name, line.states, line.value, line.attributes]);
    if (from === expected) (runs[runs.length - 1] as number) += 1;
    else runs.push(from, 1);
    expected = from < 0 ? -1 : from + 1;
    if (line.role === "iframe") frames.push(lines.length);
    line.sentAt = lines.push(line) - 1;
    line.sentDepth = depth;
    for (const child of line.children) send(child, depth + 1);
  };
  send(root, 0);
  Object.assign(last, { version: last.version + 1, root, lines, changeCount: changes.count });
  const loading = document.readyState === "loading";
  const parsed = (hooks.anywhere & Hint.Parsed) !== 0;
  hooks.anywhere &= ~Hint.Parsed;
  return { version: last.version, runs, fresh, inView: linesInView(root), frames, parsed, loading };
}

/** Finds an element that has lost its line, among those that are still in the document. */
export function elementOnceKeyed(key: number): Element | undefined {
  const all = [...page.roots].flatMap((root) => [...root.querySelectorAll("*")]);
  return all.find((element) => entries.get(element)?.key === key);
}
