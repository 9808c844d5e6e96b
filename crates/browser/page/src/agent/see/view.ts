// Which lines are in the viewport, found without measuring most of them.

import { type Line, State } from "./line";

/** A subtree this small is in view, or not, as a whole. */
const FEW_LINES = 8;
/** A larger subtree may hold something that is drawn outside of it, such as a fixed banner. */
const MOST_SKIPPED_LINES = 40;
/** Of a long run of siblings, this many are measured before the rest are inferred. */
const SAMPLES = 24;

type Box = Pick<DOMRect, "top" | "bottom" | "left" | "right">;

const range = new Range();

function boxOf(node: Node): DOMRect {
  if (node instanceof Element) return node.getBoundingClientRect();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

export function viewport(): Box {
  return { top: 0, left: 0, bottom: innerHeight, right: innerWidth };
}

export function overlap(a: Box, b: Box): Box {
  const [top, left] = [Math.max(a.top, b.top), Math.max(a.left, b.left)];
  return { top, left, bottom: Math.min(a.bottom, b.bottom), right: Math.min(a.right, b.right) };
}

/** Zero when `box` is in view, and otherwise the side that it is on. */
function sideOf(box: Box, view: Box): number {
  if (box.bottom < view.top) return 1;
  if (box.top > view.bottom) return 2;
  return box.right < view.left ? 3 : box.left > view.right ? 4 : 0;
}

/** The starts and ends of the stretches of lines in view, by their place in the last look. */
export function linesInView(root: Line): number[] {
  const stretches: number[] = [0, 1];
  const add = (start: number, count: number): void => {
    if (stretches.at(-1) === start) stretches[stretches.length - 1] = start + count;
    else stretches.push(start, start + count);
  };
  const visit = (line: Line, view: Box): void => {
    const box = boxOf(line.node);
    const isBoxless = box.width === 0 && box.height === 0;
    const shows = !isBoxless && sideOf(box, view) === 0;
    const scrolls = line.is(State.Scrollable);
    if (shows && line.size <= FEW_LINES && !scrolls) add(line.sentAt, line.size);
    else if (shows || box.height === 0 || line.size > MOST_SKIPPED_LINES) {
      if (shows) add(line.sentAt, 1);
      visitAll(line.children, scrolls ? overlap(box, view) : view);
    }
  };
  const visitAll = (lines: readonly Line[], view: Box): void => {
    const side = (at: number): number => sideOf(boxOf((lines[at] as Line).node), view);
    const between = (first: number, last: number): void => {
      if (last - first < 2) return;
      const isSampled = last - first <= lines.length / SAMPLES;
      if (isSampled && side(first) !== 0 && side(first) === side(last)) return;
      const middle = (first + last) >> 1;
      between(first, middle);
      visit(lines[middle] as Line, view);
      between(middle, last);
    };
    if (lines.length > 0) visit(lines[0] as Line, view);
    between(0, lines.length - 1);
    if (lines.length > 1) visit(lines.at(-1) as Line, view);
  };
  visitAll(root.children, viewport());
  range.selectNodeContents(new Text());
  return stretches;
}
