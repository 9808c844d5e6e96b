// Tells the agent what no walk of the document shows: listeners, shadow roots and changed style rules.

import { Hint, Say } from "../channel";
import { type Anything, apply, say, wrap, wrapSetter } from "./natives";

const BY_EVENT: Record<string, Hint | undefined> = Object.assign(Object.create(null), {
  click: Hint.Click,
  dblclick: Hint.Click,
  contextmenu: Hint.Click,
  mouseup: Hint.Click,
  pointerup: Hint.Click,
  mousedown: Hint.Press,
  pointerdown: Hint.Press,
  touchstart: Hint.Press,
  mouseenter: Hint.Hover,
  mouseover: Hint.Hover,
  pointerenter: Hint.Hover,
  keydown: Hint.Keys,
  keypress: Hint.Keys,
  keyup: Hint.Keys,
  blur: Hint.Leaves,
  focusout: Hint.Leaves,
  focusin: Hint.Leaves,
  focus: Hint.Leaves,
  change: Hint.Leaves,
  drop: Hint.Drop,
  scroll: Hint.Scroll,
  gotpointercapture: Hint.Delegates,
});

const Carrier = PointerEvent;
const soon = queueMicrotask.bind(window);
const page = document;
let waiting: PointerEvent[] = [];
let restyled = false;

function flush(): void {
  const predictedEvents = waiting;
  waiting = [];
  restyled = false;
  say(new Carrier(Say.Hints, { predictedEvents }));
}

function hint(about: EventTarget, what: Hint): void {
  if (waiting.length === 0) soon(flush);
  waiting[waiting.length] = new Carrier("", { relatedTarget: about, detail: what });
}

function hintRestyled(): void {
  if (!restyled) hint(page, Hint.Restyled);
  restyled = true;
}

function after(note: (self: Anything, parts: Anything[], result: Anything) => void) {
  return (native: (...parts: unknown[]) => unknown, self: Anything, parts: Anything[]): unknown => {
    const result = apply(native, self, parts);
    note(self, parts, result);
    return result;
  };
}

export function installHints(): void {
  const NativeNode = Node;
  const listened = (target: EventTarget | undefined, type: unknown, listener: unknown): void => {
    const what = typeof type === "string" && listener ? BY_EVENT[type] : undefined;
    if (what) hint(target instanceof NativeNode ? target : page, what);
  };
  wrap(
    EventTarget.prototype,
    "addEventListener",
    after((self, parts) => listened(self, parts[0], parts[1])),
  );
  for (const owner of [HTMLElement.prototype, SVGElement.prototype, Document.prototype, window]) {
    for (const type in BY_EVENT) {
      wrapSetter(
        owner,
        `on${type}`,
        after((self, parts) => listened(self, type, parts[0])),
      );
    }
  }
  wrap(
    Element.prototype,
    "attachShadow",
    after((_host, _parts, root) => hint(root, Hint.ShadowRoot)),
  );
  const parsed = after(() => hint(page, Hint.Parsed));
  wrap(Element.prototype, "setHTMLUnsafe", parsed);
  wrap(ShadowRoot.prototype, "setHTMLUnsafe", parsed);
  const observes = after((_observer, parts) => hint(parts[0], Hint.Observes));
  wrap(IntersectionObserver.prototype, "observe", observes);
  wrap(ResizeObserver.prototype, "observe", observes);
  wrap(CSSStyleSheet.prototype, "insertRule deleteRule replace replaceSync", after(hintRestyled));
  wrapSetter(Document.prototype, "adoptedStyleSheets", after(hintRestyled));
  wrapSetter(ShadowRoot.prototype, "adoptedStyleSheets", after(hintRestyled));
}
