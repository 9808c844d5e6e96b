// Finds a point at which the pointer reaches a target and nothing else, scrolling to it if need be.

import { Hint } from "../../channel";
import { closest, elementAt, isFrame, isWithin, type Point, tagOf, tidy } from "../dom";
import { hooks } from "../link";
import { quote, Refusal } from "../refusal";
import { changes } from "../see/changes";
import { entries } from "../see/entry";
import { State } from "../see/line";
import { msLeft, page, passingAnimations } from "../see/page";
import { isControl } from "../see/roles";
import { noteDisturbance } from "../see/ticking";
import { overlap, viewport } from "../see/view";
import { stillReadsTheSame, type Target } from "./context";
import { nextFrame } from "./settle";

/** Across a box, from its middle outwards. */
const FRACTIONS = [0.5, 0.25, 0.75, 0.06, 0.94];
/** How long a target may take to slide in, or its cover to fade. */
const LONGEST_ANIMATION_MS = 1500;

export function isDisabled(element: Element): boolean {
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  return control.matches(":disabled") || closest(control, (it) => it.ariaDisabled === "true") !== null;
}

export function refuseIfDisabled(element: Element): void {
  if (isDisabled(element)) {
    throw new Refusal("element_disabled", "The element is disabled. Do what enables it, or wait for that.");
  }
}

function surfaces(element: Element): Element[] {
  return [element, ...(page.labels.get(element) ?? [])];
}

/** The control between `hit` and `surface`, which would take a click for itself. */
function controlAt(hit: Element | null, surface?: Element): Element | null {
  const found = closest(
    hit,
    (it) => it === surface || isFrame(it) || isControl(entries.get(it)?.line?.role ?? ""),
  );
  return found === surface ? null : found;
}

/** Whether a pointer on `hit` works `element`. */
export function reaches(hit: Element | null, element: Element): boolean {
  return surfaces(element).some((surface) => {
    if (!isWithin(hit, surface)) return false;
    const inner = controlAt(hit, surface);
    const name = entries.get(surface)?.line?.name || tidy(surface.textContent);
    return !inner || inner === element || entries.get(inner)?.line?.name === name;
  });
}

function boxesOf(element: Element): DOMRect[] {
  const own = [...element.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  return own.length > 0 ? own : [...element.children].flatMap(boxesOf);
}

/** Points of the element that are in the viewport, best first. */
function* pointsOf(element: Element): Generator<Point> {
  for (const whole of surfaces(element).flatMap(boxesOf).slice(0, 8)) {
    const { left, right, top, bottom } = overlap(whole, viewport());
    if (right - left < 1 || bottom - top < 1) continue;
    for (const down of FRACTIONS) {
      for (const across of FRACTIONS)
        yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
    }
  }
}

export function openPoint(element: Element): Point | undefined {
  for (const point of pointsOf(element)) if (reaches(elementAt(point), element)) return point;
  return undefined;
}

export function middleOf(element: Element): Point | undefined {
  return pointsOf(element).next().value;
}

export function coveredBy(cover: Element): Refusal {
  const named = closest(cover, (it) => entries.get(it)?.line?.is(State.Target | State.Modal) === true);
  const line = named && entries.get(named)?.line;
  const text = line?.name || (cover instanceof HTMLElement ? tidy(cover.innerText) : "");
  const what = `${line?.role ?? quote(`<${tagOf(cover)}>`)} ${text && quote(text)}`.trim();
  return new Refusal("click_intercepted", `The target is covered by ${what}. Close or answer that first.`);
}

function obstacle(element: Element): Refusal {
  const point = middleOf(element);
  const cover = point && elementAt(point);
  if (cover && getComputedStyle(element).pointerEvents === "none") {
    return new Refusal("element_disabled", "The page has made the element ignore the pointer.");
  }
  if (cover) return coveredBy(cover);
  const why = boxesOf(element).length > 0 ? "lies where the page cannot be scrolled to" : "has no size";
  return new Refusal("element_offscreen", `The element ${why}, so there is no point to press.`);
}

export async function scrollTo(element: Element, block: ScrollLogicalPosition): Promise<void> {
  const shown = surfaces(element).find((surface) => boxesOf(surface).some((box) => box.width > 1)) ?? element;
  const before = shown.getBoundingClientRect();
  noteDisturbance();
  shown.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });
  const after = shown.getBoundingClientRect();
  if (before.x === after.x && before.y === after.y) return;
  // A list may refill its rows as it scrolls, and the browser routes input by what it last drew.
  if (hooks.anywhere & (Hint.Scroll | Hint.Observes) || frames.length > 0) await nextFrame();
}

/** Whether a script is animating something, as older libraries do by rewriting `style`. */
async function isBeingRestyled(): Promise<boolean> {
  const { restyles } = changes;
  for (let frames = 0; frames < 2 && changes.restyles === restyles; frames++) await nextFrame();
  return changes.restyles !== restyles;
}

export async function aimAt(target: Target): Promise<Point> {
  const { element } = target;
  const until = performance.now() + LONGEST_ANIMATION_MS;
  const blocks: ScrollLogicalPosition[] = ["center", "end", "start"];
  for (;;) {
    if (!stillReadsTheSame(target)) throw new Refusal("changed");
    const point = openPoint(element);
    if (point) return point;
    const block = blocks.shift();
    const willEnd = (animation: Animation): boolean => performance.now() + msLeft(animation) < until;
    if (block) await scrollTo(element, block);
    else if (passingAnimations().some(willEnd)) await nextFrame();
    else if (performance.now() > until || !(await isBeingRestyled())) {
      await scrollTo(element, "center");
      throw obstacle(element);
    }
  }
}

/** Where a frame's viewport starts in this one, and how it is scaled. */
export function frameOrigin(frame: HTMLElement): Point & { scale: number } {
  const box = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const scale = box.width / frame.offsetWidth || 1;
  const x = box.left + (frame.clientLeft + Number.parseFloat(paddingLeft)) * scale;
  return { x, y: box.top + (frame.clientTop + Number.parseFloat(paddingTop)) * scale, scale };
}
