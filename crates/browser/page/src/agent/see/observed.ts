// A page that observes sizes or visibility reacts to them only at the next frame. That frame is worth
// waiting for only if something that it observes has moved.

/** Measuring more than this would cost as much as the frame. */
const MOST_MEASURED = 300;

let observed: WeakRef<Element>[] = [];
let isNew = false;
let boxes = "";

export function noteObserved(element: Element): void {
  if (observed.length <= MOST_MEASURED) observed.push(new WeakRef(element));
  isNew = true;
}

/** Whether an observer may have news since the last time that this was asked. */
export function observedHaveMoved(): boolean {
  if (observed.length > MOST_MEASURED) return true;
  observed = observed.filter((held) => held.deref());
  const [before, wasNew] = [boxes, isNew];
  boxes = JSON.stringify(observed.map((held) => held.deref()?.getBoundingClientRect()));
  isNew = false;
  return wasNew || boxes !== before;
}
