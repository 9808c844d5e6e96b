// Scrolls by most of a screen. The proof is that the position moved.

import { closest, isFrame } from "../dom";
import { report } from "../link";
import { entries } from "../see/entry";
import { State } from "../see/line";
import { last, modal } from "../see/look";
import { overlap, viewport } from "../see/view";
import { action, blame, target } from "./action";

/** The rest stays in view, as it may have been under a sticky bar. */
const SHARE = 0.8;

type Direction = "up" | "down" | "left" | "right";

function hasRoom(element: Element, vertical: boolean): boolean {
  const spare = vertical
    ? element.scrollHeight - element.clientHeight
    : element.scrollWidth - element.clientWidth;
  if (spare <= 1) return false;
  const overflow = (of: Element | null): string =>
    of ? getComputedStyle(of)[vertical ? "overflowY" : "overflowX"] : "";
  if (element !== document.scrollingElement) return /auto|scroll/.test(overflow(element));
  const own = overflow(document.documentElement);
  return !/hidden|clip/.test(own === "visible" ? overflow(document.body) : own);
}

function areaInView(element: Element): number {
  const { top, bottom, left, right } = overlap(element.getBoundingClientRect(), viewport());
  return Math.max(0, bottom - top) * Math.max(0, right - left);
}

/** What a person would mean by "the page": an open dialog, the document, or its largest pane. */
function mainScroller(vertical: boolean): Element | null {
  const dialog = modal(false);
  const around = dialog && closest(dialog.node, (it) => hasRoom(it, vertical));
  const root = document.scrollingElement;
  const lines = dialog ? last.lines.slice(dialog.sentAt, dialog.sentAt + dialog.size) : last.lines;
  const panes = lines
    .filter((line) => line.is(State.Scrollable) || line.role === "iframe")
    .flatMap(({ node }) =>
      node instanceof Element && (isFrame(node) || hasRoom(node, vertical)) ? [node] : [],
    );
  const [largest] = panes.sort((a, b) => areaInView(b) - areaInView(a));
  if (dialog) return largest ?? around ?? null;
  return root && hasRoom(root, vertical) ? root : (largest ?? null);
}

/** Whether anything moved, or else the key of the child frame to scroll instead. */
export function scroll({ key, direction }: { key: number | null; direction: Direction }): boolean | number {
  const vertical = direction === "up" || direction === "down";
  const scrolls = (element: Element): boolean => hasRoom(element, vertical);
  const scroller = key === null ? mainScroller(vertical) : closest(target(key).element, scrolls);
  if (!scroller) return false;
  if (isFrame(scroller)) return entries.get(scroller)?.key ?? false;
  const size = vertical
    ? Math.min(scroller.clientHeight, innerHeight)
    : Math.min(scroller.clientWidth, innerWidth);
  const by = size * SHARE * (direction === "up" || direction === "left" ? -1 : 1);
  const { scrollTop, scrollLeft } = scroller;
  scroller.scrollBy({ top: vertical ? by : 0, left: vertical ? 0 : by, behavior: "instant" });
  if (scroller.scrollTop === scrollTop && scroller.scrollLeft === scrollLeft) return false;
  if (scroller !== document.scrollingElement)
    scroller.scrollIntoView({ block: "nearest", behavior: "instant" });
  report("landed");
  action.needsFrame = true;
  blame();
  return true;
}
