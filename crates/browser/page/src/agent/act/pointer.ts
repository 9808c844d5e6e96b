// The driver's calls for pointing: at an element, at a point, and out through the frames around it.

import { elementAt, focusedElement, isFrame, type Point } from "../dom";
import { Refusal } from "../refusal";
import { entryOf } from "../see/entry";
import { isSecret, takesText } from "../see/fields";
import { last } from "../see/look";
import { action, target } from "./action";
import { aimAt, coveredBy, frameOrigin, middleOf, openPoint, refuseIfDisabled, scrollTo } from "./aim";
import { arm, type Expecting } from "./guard";
import { nextFrame } from "./settle";
import { mindsLeaving } from "./values";

interface Aim {
  key: number;
  /** Without it, nothing is armed. */
  expecting: Expecting | null;
  clicks: number;
  /** The frame is out of view in its parent, so the target must be scrolled to there too. */
  reveal: boolean;
}

export function lineElement(key: number): HTMLElement {
  const node = last.lines.find((line) => line.key === key)?.node;
  if (!(node instanceof Element && node.isConnected)) throw new Refusal("changed");
  return node as HTMLElement;
}

export async function aim({ key, expecting, clicks, reveal }: Aim): Promise<Point & { mayShift: boolean }> {
  const aimed = target(key);
  if (expecting === "clicks" || expecting === "press") refuseIfDisabled(aimed.element);
  if (reveal) await scrollTo(aimed.element, "center");
  const point = await aimAt(aimed);
  if (expecting) arm(expecting, aimed, clicks);
  // Leaving a field can show an error, which moves the target from under the pressed button.
  const focused = focusedElement();
  return {
    ...point,
    mayShift: focused !== null && focused !== aimed.element && takesText(focused) && mindsLeaving(focused),
  };
}

/** Where the pressed target is now. */
export function follow(): Point | null {
  return (action.aimedAt && openPoint(action.aimedAt)) ?? null;
}

/** Where a drag should end. What is being dragged may cover it. */
export async function destination({ key }: { key: number }): Promise<Point> {
  const { element } = target(key);
  if (!openPoint(element)) await scrollTo(element, "nearest");
  const point = middleOf(element);
  if (!point) throw new Refusal("element_offscreen", "The element to drag to cannot be brought on screen.");
  return point;
}

/** Arms whatever is at a point, or names the frame that is there and the point within it. */
export function aimAtPoint(
  aim: Point & Pick<Aim, "expecting" | "clicks">,
): (Point & { frame: number }) | null {
  const hit = elementAt(aim);
  if (!hit) {
    const size = `${innerWidth} by ${innerHeight}`;
    throw new Refusal("element_offscreen", `The point is outside the viewport, which is ${size}.`);
  }
  if (hit instanceof HTMLIFrameElement || hit instanceof HTMLFrameElement) {
    const { x, y, scale } = frameOrigin(hit);
    if (aim.expecting) arm("bystander", null);
    return { frame: entryOf(hit).key, x: (aim.x - x) / scale, y: (aim.y - y) / scale };
  }
  if (aim.expecting === "clicks") refuseIfDisabled(hit.closest("button, input, select, textarea") ?? hit);
  if (aim.expecting) arm(aim.expecting, null, aim.clicks);
  return null;
}

/** Turns a point in a child frame into one in this frame. With `guard`, it must be free to press. */
export function throughFrame(inner: Point & { key: number; guard: boolean }): Point & { scale: number } {
  const frame = lineElement(inner.key);
  const { x, y, scale } = frameOrigin(frame);
  const point = { x: x + inner.x * scale, y: y + inner.y * scale, scale };
  if (!inner.guard) return point;
  const hit = elementAt(point);
  if (!hit) throw new Refusal("element_offscreen", "The element's frame cannot be brought on screen.");
  if (hit !== frame) throw coveredBy(hit);
  arm("bystander", null);
  return point;
}

/** The browser routes input between frames by what it last drew. */
export async function redraw(): Promise<void> {
  await nextFrame();
  await nextFrame();
}

/** The key of the child frame that has the focus, if one has. */
export function focusedFrame(): number | null {
  const focused = focusedElement();
  return focused && isFrame(focused) ? entryOf(focused).key : null;
}

/** Arms for a key press, unless the focus is in the child frame that this names. */
export function aimKeys({ scrolls }: { scrolls: boolean }): { frame: number | null; secret: boolean } {
  const [frame, focused] = [focusedFrame(), focusedElement()];
  arm(frame === null ? "keys" : "bystander", null);
  action.needsFrame ||= scrolls;
  return { frame, secret: focused !== null && isSecret(focused) };
}

/** An element's box in the viewport, once it has been scrolled to. */
export async function boxOf({ key }: { key: number }): Promise<Point & { width: number; height: number }> {
  const element = lineElement(key);
  await scrollTo(element, "nearest");
  const { x, y, width, height } = element.getBoundingClientRect();
  if (width < 1 || height < 1) throw new Refusal("element_offscreen", "The element has no size to picture.");
  return { x, y, width, height };
}
