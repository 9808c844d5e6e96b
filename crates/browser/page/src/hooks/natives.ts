// The built-ins as they were before the page ran, and the means to wrap them. Code in this folder
// calls no method that the page could have replaced since.

import { HANDSHAKE, type Say } from "../channel";

// biome-ignore lint/suspicious/noExplicitAny: a wrapper passes on whatever the page gave it
export type Anything = any;
export type Call = (...parts: Anything[]) => Anything;

export const { apply, construct } = Reflect;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const NativeEvent = Event;
const channel = new EventTarget();
dispatchEvent.call(window, new FocusEvent(HANDSHAKE, { relatedTarget: channel }));

export function listen(target: EventTarget, type: string, listener: () => void): void {
  apply(addEventListener, target, [type, listener]);
}

export function hear(what: Say, listener: () => void): void {
  listen(channel, what, listener);
}

export function say(what: Say | Event): void {
  apply(dispatchEvent, channel, [typeof what === "string" ? new NativeEvent(what) : what]);
}

type Wrapper = (native: Call, self: Anything, parts: Anything[]) => unknown;

/** A proxy keeps the name, length and source text that feature tests look at. */
export function wrap(owner: Anything, names: string, wrapper: Wrapper): void {
  for (const name of names.split(" ")) {
    if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply: wrapper });
  }
}

export function wrapSetter(owner: object, name: string, wrapper: Wrapper): void {
  const set = Object.getOwnPropertyDescriptor(owner, name)?.set;
  if (set) Object.defineProperty(owner, name, { set: new Proxy(set, { apply: wrapper }) });
}
