// The proof of an action. These listeners are the first to see each real event. They let it through
// only if it is at its target, in time and with the target's row unchanged, and tell the driver.

import { Hint } from "../../channel";
import { closedRoots, elementAt, focusedElement, isWithin } from "../dom";
import { hintsOf, report } from "../link";
import { isNativeField, takesText } from "../see/fields";
import { action, blame, isLate } from "./action";
import { isDisabled, reaches } from "./aim";
import { hasSameOwner, stillReadsTheSame, type Target } from "./context";

/** `bystander` is a frame around the target's, which should get nothing. */
export type Expecting = "clicks" | "press" | "hover" | "keys" | "drop" | "bystander";
type Objection = "late" | "changed" | "missed";

interface Watch {
  readonly expecting: Expecting;
  /** Without one, any element will do. */
  readonly target: Target | null;
  clicksLeft: number;
  began: boolean;
  /** The button also came up on the target. */
  released: boolean;
  objection: Objection | null;
  /** The target's states just before the press. */
  statesBefore: string;
}

const BUTTON_EVENTS = "pointerdown mousedown pointerup mouseup click dblclick auxclick contextmenu";
const KEY_EVENTS = "keydown keypress beforeinput keyup";
/** A touch's click comes a little after its release. */
const AFTERMATH_MS = 500;

let watch: Watch | null = null;
let refusesStrays = false;
let buttonsRefusedUntil = 0;
let keysRefused = false;
let lastDragOver: Event | null = null;

function cancel(event: Event): void {
  event.stopImmediatePropagation();
  // Cancelling `pointerdown` would hide the `mousedown` whose default moves the focus.
  if (event.cancelable && !/^(pointer|touch)/.test(event.type)) event.preventDefault();
}

/** A listener on the window sees a closed shadow root's host, and not what is inside. */
function hitBy(event: MouseEvent): Element | null {
  const seen = event.composedPath()[0];
  if (!(seen instanceof Element)) return null;
  const deep = closedRoots.has(seen) && elementAt({ x: event.clientX, y: event.clientY });
  return deep && isWithin(deep, seen) ? deep : seen;
}

function objectionTo(isAtTarget: (element: Element) => boolean): Objection | null {
  if (!watch) return refusesStrays ? "missed" : null;
  const { target, began, expecting, objection } = watch;
  if (objection) return objection;
  if (isLate()) return "late";
  if (expecting === "bystander") return "missed";
  if (!target) return null;
  if (!(began ? hasSameOwner(target) : stillReadsTheSame(target))) return "changed";
  return isAtTarget(target.element) ? null : "missed";
}

/** Decides on an event that starts a sequence, and tells the driver. */
function admit(isAtTarget: (element: Element) => boolean): boolean {
  const objection = objectionTo(isAtTarget);
  if (objection && !watch?.objection) report("blocked", objection);
  if (!watch) return !objection;
  watch.objection = objection;
  if (!objection && !watch.began) report("began");
  watch.began ||= !objection;
  return !objection;
}

function statesOf(element: Element | undefined): string {
  return `${element?.ariaExpanded} ${element?.ariaSelected} ${element?.ariaChecked} ${element?.ariaValueNow}`;
}

/** Menus and fields act on the press, and then often cover or remove what the click would reach. */
function pressSufficed({ target, statesBefore, released }: Watch): boolean {
  // No click follows a release only where the page has acted on the release and removed the target.
  if (!target || (released && !target.element.isConnected)) return true;
  const { element } = target;
  const listensForPress = hintsOf(element) & Hint.Press || element.hasAttribute("onmousedown");
  const listensForClick = hintsOf(element) & Hint.Click || element.matches("[onclick], [href], form button");
  return (
    statesOf(element) !== statesBefore ||
    (isNativeField(element) && (takesText(element) || element instanceof HTMLSelectElement)) ||
    (!element.isConnected && element.role === "option") ||
    (Boolean(listensForPress) && !listensForClick)
  );
}

function countClick(current: Watch): void {
  if (--current.clicksLeft === 0) report("landed");
}

function onRelease(event: MouseEvent, current: Watch): void {
  const { target } = current;
  const hit = hitBy(event);
  const isAtTarget = !target || reaches(hit, target.element);
  const isAstray = !isAtTarget && !(hit && isWithin(target.element, hit));
  const isWrongRow = target !== null && !hasSameOwner(target);
  if (event.type === "mouseup") current.released = isAtTarget && !isWrongRow && !isLate();
  if (event.type === "click" && isAtTarget && !isWrongRow && !isLate()) countClick(current);
  else if (event.type === "click" || isWrongRow || isLate() || isAstray) cancel(event);
}

function onButton(event: MouseEvent): void {
  if (event.type === "pointerdown") {
    if (watch) watch.statesBefore = statesOf(watch.target?.element);
    const isAdmitted = admit((element) => reaches(hitBy(event), element) && !isDisabled(element));
    buttonsRefusedUntil = isAdmitted ? 0 : Infinity;
  }
  if (event.timeStamp < buttonsRefusedUntil) {
    if (event.type === "pointerup") buttonsRefusedUntil = event.timeStamp + AFTERMATH_MS;
    cancel(event);
    return;
  }
  if (!watch?.began) return;
  blame();
  if (watch.expecting === "press" && event.type === "pointerup") report(isLate() ? "blocked" : "landed");
  if (watch.expecting === "clicks" && watch.clicksLeft > 0 && /up$|^click$/.test(event.type))
    onRelease(event, watch);
}

function onMove(event: MouseEvent): void {
  if (watch?.expecting !== "hover") return;
  if (watch.began || admit((element) => isWithin(hitBy(event), element) || reaches(hitBy(event), element))) {
    blame();
    report("landed");
  } else cancel(event);
}

function onKey(event: Event): void {
  if (event.type === "keydown" || event.type === "beforeinput") {
    const focused = focusedElement();
    keysRefused = !admit(
      (element) =>
        isWithin(focused, element) ||
        (focused !== null && isWithin(element, focused) && focused !== document.body),
    );
  }
  if (keysRefused) cancel(event);
  else if (watch) blame();
}

function onDrag(event: DragEvent): void {
  if (!watch) return;
  if (event.type === "dragover") lastDragOver = event;
  else if (watch.expecting === "drop" ? admit((element) => isWithin(hitBy(event), element)) : !isLate()) {
    blame();
    report("landed");
  } else cancel(event);
}

function trusted<Kind extends Event>(listener: (event: Kind) => void): (event: Event) => void {
  return (event) => event.isTrusted && listener(event as Kind);
}

const LISTENERS: [types: string, listener: (event: Event) => void][] = [
  [BUTTON_EVENTS, trusted(onButton)],
  ["touchstart touchend", trusted(onButton)],
  ["pointerover pointermove", trusted(onMove)],
  [KEY_EVENTS, trusted(onKey)],
  ["dragover drop", trusted(onDrag)],
];

/** Safe to repeat, which `document.open` makes necessary. */
export function installGuard(): void {
  for (const [types, listener] of LISTENERS) {
    for (const type of types.split(" ")) addEventListener(type, listener, true);
  }
}

/** Where no person can reach the window, input that nobody expects has gone astray. */
export function refuseStrays(): void {
  refusesStrays = true;
}

export function arm(expecting: Expecting, target: Target | null, clicks = 1): void {
  installGuard();
  action.aimedAt = target?.element ?? null;
  watch = {
    expecting,
    target,
    clicksLeft: clicks,
    began: false,
    released: false,
    objection: null,
    statesBefore: "",
  };
  [buttonsRefusedUntil, keysRefused, lastDragOver] = [0, false, null];
}

export function disarm(): void {
  const wasOnlyPressed =
    watch?.expecting === "clicks" && watch.began && watch.clicksLeft === 1 && !watch.objection;
  if (watch && wasOnlyPressed && pressSufficed(watch)) countClick(watch);
  watch = null;
}

/** Whether the page has said that it takes what is being dragged over it. */
export function acceptsDrop(): boolean {
  return lastDragOver?.defaultPrevented === true;
}
