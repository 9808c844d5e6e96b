// What is remembered of each element that a walk has met.

import type { Line, Piece } from "./line";
import { Clip, Sight } from "./sight";

export enum Stale {
  No,
  /** Its own line must be made again, from what its children remember. */
  Itself,
  Wholly,
}

let lastKey = 0;

export class Entry {
  readonly key = ++lastKey;
  parent: Entry | null = null;
  children: Entry[] = [];
  stale = Stale.Wholly;
  sight = Sight.Gone;
  overflow = "visible";
  clip = Clip.None;
  pieces: readonly Piece[] = [];
  line: Line | null = null;
  private textKeys: number[] | null = null;

  constructor(readonly element: Element) {}

  /** Stable keys for the lines of text that it holds. */
  textKey(ordinal: number): number {
    this.textKeys ??= [];
    this.textKeys[ordinal] ??= ++lastKey;
    return this.textKeys[ordinal];
  }

  spoil(how: Stale): void {
    this.stale = Math.max(this.stale, how);
    for (let above = this.parent; above?.stale === Stale.No; above = above.parent) above.stale = Stale.Itself;
  }
}

/** For fields and labelled elements: reads what their lines show that can change with no mutation inside. */
export const probes = new Map<Entry, { read: () => string; last: string }>();

export const entries = new WeakMap<Node, Entry>();

export function entryOf(element: Element): Entry {
  let entry = entries.get(element);
  if (!entry) {
    entry = new Entry(element);
    entries.set(element, entry);
  }
  return entry;
}
