// Whether an element can be seen. Every look asks this of every element, since a style can change
// with no trace in the document.

import { isWithin } from "../dom";
import { animatedElement, page, passingAnimations } from "./page";

export enum Sight {
  Seen,
  /** It has no box of its own, and its children are drawn. */
  Boxless,
  /** Fully transparent. Its text is not shown, but its controls work, as restyled checkboxes rely on. */
  Faded,
  /** `visibility` hides it, and a descendant may still show. */
  Unseen,
  Gone,
}

const STRICTLY = { opacityProperty: true, visibilityProperty: true };
const { checkVisibility } = Element.prototype;

export function sightOf(element: Element): Sight {
  if (checkVisibility.call(element, STRICTLY)) return Sight.Seen;
  const style = getComputedStyle(element);
  if (!checkVisibility.call(element)) {
    if (style.display !== "contents") return Sight.Gone;
    return style.visibility === "visible" ? Sight.Boxless : Sight.Unseen;
  }
  if (style.visibility !== "visible") return Sight.Unseen;
  page.animated ??= passingAnimations().flatMap((animation) => animatedElement(animation) ?? []);
  const isFadingIn = page.animated.some(
    (it) => isWithin(element, it) && getComputedStyle(it).opacity === "0",
  );
  if (isFadingIn) return Sight.Seen;
  return style.pointerEvents === "none" ? Sight.Unseen : Sight.Faded;
}

export enum Clip {
  None,
  Scrolls,
  /** It is folded to nothing, as a closed accordion is. */
  Shut,
}

export function clipOf(element: Element, overflow: string): Clip {
  if (overflow === "visible") return Clip.None;
  const { clientHeight } = element;
  if (clientHeight === 0) return element.scrollHeight > 0 ? Clip.Shut : Clip.None;
  if (!/auto|scroll/.test(overflow)) return Clip.None;
  return element.scrollHeight > clientHeight + 1 || element.scrollWidth > element.clientWidth + 1
    ? Clip.Scrolls
    : Clip.None;
}
