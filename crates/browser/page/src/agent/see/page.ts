// Facts about the whole document that many lines depend on. Each look gathers them afresh.

import { focusedElement } from "../dom";
import { findGenerated, type Generated } from "./generated";

export const page = {
  /** The document, and the shadow roots that a walk has entered. */
  roots: new Set<Document | ShadowRoot>([document]),
  /** `element.labels` searches the whole document for each field, so the labels are indexed once. */
  labels: new Map<Element, HTMLLabelElement[]>(),
  generated: new Map() as Generated,
  /** How the addresses of its own site start. */
  site: "",
  focused: null as Element | null,
  /** The elements that are being animated. Read when first needed. */
  animated: null as Element[] | null,
};

export function include(root: Document | ShadowRoot): void {
  page.roots.add(root);
  for (const label of root.querySelectorAll("label")) {
    const { control } = label;
    if (control) page.labels.set(control, [...(page.labels.get(control) ?? []), label]);
  }
  for (const [element, text] of findGenerated([root])) page.generated.set(element, text);
}

/** A new window keeps its scripts when its first page replaces its empty document, so `document` can change. */
export function survey(): void {
  const roots = [...page.roots].filter((root) => root.getRootNode({ composed: true }) === document);
  page.roots = new Set();
  page.labels = new Map();
  page.generated = new Map();
  page.focused = focusedElement();
  page.site = `${origin}/`;
  page.animated = null;
  roots.forEach(include);
}

/** The running animations that will end. */
export function passingAnimations(): Animation[] {
  const all = [...page.roots].flatMap((root) => root.getAnimations());
  return all.filter(
    (it) => it.playState === "running" && it.timeline === document.timeline && msLeft(it) < Infinity,
  );
}

export function msLeft(animation: Animation): number {
  return Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime);
}

export function animatedElement(animation: Animation): Element | null {
  return (animation.effect as KeyframeEffect).target;
}
