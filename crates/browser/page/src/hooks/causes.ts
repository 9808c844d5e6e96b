// Follows the work that an action or a page load causes, through timers, requests and messages, and
// leaves out what the page was doing anyway.

import { Say } from "../channel";
import { apply, type Call, construct, hear, listen, say, wrap, wrapSetter } from "./natives";

/** A chain longer than these is the page polling or animating. */
const MOST_TIMERS = 3;
const MOST_STEPS = 12;
const LONGEST_TIMER_MS = 500;
/** A loading page starts its clocks and carousels, so only timers that merely yield count there. */
const LONGEST_LOAD_TIMER_MS = 10;
/** Older libraries animate from a script, by frames or by a fast interval. */
const LONGEST_ANIMATION_MS = 600;
const LONGEST_TICK_MS = 20;
const LONGEST_MESSAGE_CHAIN_MS = 250;
/** A page that is never idle would starve a background task. */
const LONGEST_IDLE_WAIT_MS = 30;

interface Cause {
  readonly epoch: number;
  readonly timers: number;
  readonly steps: number;
  /** The timer callback that is running, so that one which sets itself again is known as a poller. */
  readonly callback?: unknown;
}

const LOAD: Cause = { epoch: 0, timers: 0, steps: 0 };
const later = setTimeout.bind(window);
const cancelLater = clearTimeout.bind(window);
const postTask = scheduler.postTask.bind(scheduler);
const now = performance.now.bind(performance);
const { then } = Promise.prototype;

let epoch = 0;
let loading = document.readyState !== "complete";
let outstanding = 0;
/** From the first event of an action until the page has settled. */
let action: Cause | null = null;
/** Outlasts the callback that set it, so that what follows an `await` inherits it. */
let running: Cause | null = null;
/** The last cause, until the page is idle. Queued messages adopt it, as React's renders need. */
let lingering: Cause | null = null;
let lingeringSince = 0;
let messagePosted = false;
let blamesAll = false;
let actionAt = 0;

function blamed(): Cause | null {
  const cause = running ?? (loading ? LOAD : blamesAll ? action : null);
  return cause && cause.steps < MOST_STEPS ? cause : null;
}

/** Counts one piece of work until the returned function is called. */
function hold(): () => void {
  let heldIn = epoch;
  if (outstanding++ === 0) say(Say.Busy);
  return () => {
    if (heldIn === epoch && --outstanding === 0) say(Say.Idle);
    heldIn = -1;
  };
}

function lingerUntilIdle(): void {
  const release = hold();
  const startedIn = epoch;
  let ended = false;
  const end = (): void => {
    if (ended || startedIn !== epoch) return;
    ended = true;
    cancelLater(timer);
    if (messagePosted && now() - lingeringSince < LONGEST_MESSAGE_CHAIN_MS) lingerUntilIdle();
    else running = lingering = null;
    messagePosted = false;
    release();
  };
  const timer = later(end, LONGEST_IDLE_WAIT_MS);
  postTask(end, { priority: "background" });
}

function enter(cause: Cause | null): void {
  running = cause?.epoch === epoch ? cause : null;
  if (!running) return;
  if (!lingering) {
    lingeringSince = now();
    lingerUntilIdle();
  }
  lingering = running;
}

/** Starts a step of the running cause, if any. The returned function resumes the cause when it ends. */
function step(counted = 1): () => void {
  const cause = blamed();
  const release = cause && hold();
  return () => {
    enter(cause && { ...cause, steps: cause.steps + counted });
    release?.();
  };
}

/** How many timers of its chain a callback uses up, or nothing if it is not worth waiting for. */
function weightOf(set: string, from: Cause, callback: unknown, delay: number): number | null {
  const isLoad = from.epoch === LOAD.epoch;
  const animates = set === "requestAnimationFrame" || (set === "setInterval" && delay <= LONGEST_TICK_MS);
  if (animates && !isLoad && now() - actionAt < LONGEST_ANIMATION_MS) return 0;
  const isShort = set !== "setInterval" && delay <= (isLoad ? LONGEST_LOAD_TIMER_MS : LONGEST_TIMER_MS);
  return isShort && from.timers < MOST_TIMERS && from.callback !== callback ? 1 : null;
}

function wrapScheduler(set: string, clear: string): void {
  const releases: Record<number, (() => void) | undefined> = Object.create(null);
  const release = (id: number): void => {
    releases[id]?.();
    delete releases[id];
  };
  wrap(window, set, (native, self, parts) => {
    const callback = parts[0];
    if (typeof callback !== "function") return apply(native, self, parts);
    const from = blamed();
    const weight = from && weightOf(set, from, callback, +parts[1] || 0);
    let cause = from && weight !== null ? { ...from, timers: from.timers + weight, callback } : null;
    parts[0] = function (this: unknown, ...given: unknown[]): unknown {
      enter(cause);
      if (cause && (set !== "setInterval" || now() - actionAt > LONGEST_ANIMATION_MS)) {
        release(id);
        cause = null;
      }
      return apply(callback, this, given);
    };
    const id: number = apply(native, self, parts);
    if (cause) releases[id] = hold();
    return id;
  });
  wrap(window, clear, (native, self, parts) => {
    if (typeof parts[0] === "number") release(parts[0]);
    return apply(native, self, parts);
  });
}

function promised(counted: number) {
  return (native: Call, self: unknown, parts: unknown[]): unknown => {
    const promise = apply(native, self, parts);
    const resume = step(counted);
    const fulfilled = (value: unknown): unknown => {
      resume();
      return value;
    };
    const rejected = (reason: unknown): never => {
      resume();
      throw reason;
    };
    return apply(then, promise, [fulfilled, rejected]);
  };
}

function endsWith(target: EventTarget, success: string, failure: string): void {
  const resume = step();
  listen(target, success, resume);
  listen(target, failure, resume);
}

function wrapXhr(): void {
  const resumers = new WeakMap<object, () => void>();
  const [resumerOf, setResumer] = [resumers.get.bind(resumers), resumers.set.bind(resumers)];
  window.XMLHttpRequest = new Proxy(XMLHttpRequest, {
    construct(native, parts, kind): XMLHttpRequest {
      const request: XMLHttpRequest = construct(native, parts, kind);
      // Only a listener that is added here runs before the page's own.
      listen(request, "readystatechange", () => request.readyState === 4 && resumerOf(request)?.());
      return request;
    },
  });
  wrap(XMLHttpRequest.prototype, "send", (native, request: XMLHttpRequest, parts) => {
    apply(native, request, parts);
    // A synchronous request has ended by now.
    if (request.readyState === 1) setResumer(request, step());
  });
}

function wrapRequests(): void {
  wrap(window, "fetch", promised(1));
  wrap(Response.prototype, "json text blob arrayBuffer bytes formData", promised(0));
  wrap(Blob.prototype, "text arrayBuffer bytes", promised(0));
  wrap(ReadableStreamDefaultReader.prototype, "read", promised(0.25));
  wrap(
    window.SubtleCrypto?.prototype,
    "digest encrypt decrypt sign importKey deriveKey deriveBits",
    promised(1),
  );
  wrapXhr();
  wrap(FileReader.prototype, "readAsText readAsDataURL readAsArrayBuffer", (native, reader, parts) => {
    apply(native, reader, parts);
    endsWith(reader, "load", "loadend");
  });
  const opened = (success: string, failure: string) => (native: Call, self: unknown, parts: unknown[]) => {
    const work = apply(native, self, parts);
    endsWith(work, success, failure);
    return work;
  };
  wrap(IDBFactory.prototype, "open", opened("success", "error"));
  wrap(IDBDatabase.prototype, "transaction", opened("complete", "abort"));
}

function wrapMessages(): void {
  wrap(MessagePort.prototype, "postMessage", (native, port, parts) => {
    if (blamed()) messagePosted = true;
    return apply(native, port, parts);
  });
  wrapSetter(MessagePort.prototype, "onmessage", (native, port, parts) => {
    listen(port, "message", adoptLingering);
    return apply(native, port, parts);
  });
}

function adoptLingering(): void {
  running = lingering;
}

/** Nothing links an observer's call to its cause, so one that comes during an action counts as the action's. */
function wrapObserver(name: "ResizeObserver" | "IntersectionObserver"): void {
  const observer = new Proxy(window[name], {
    construct(native, parts, kind): object {
      const callback = parts[0];
      if (typeof callback !== "function") return construct(native, parts, kind);
      parts[0] = function (this: unknown, ...given: unknown[]): unknown {
        // One timer is left to it, so that an observer which keeps firing cannot start chains.
        enter(action && { ...action, timers: MOST_TIMERS - 1 });
        return apply(callback, this, given);
      };
      return construct(native, parts, kind);
    },
  });
  Object.assign(window, { [name]: observer });
}

export function installCauses(): void {
  wrapScheduler("setTimeout", "clearTimeout");
  wrapScheduler("setInterval", "clearInterval");
  wrapScheduler("requestAnimationFrame", "cancelAnimationFrame");
  wrapRequests();
  wrapMessages();
  wrapObserver("ResizeObserver");
  wrapObserver("IntersectionObserver");
  listen(window, "load", () => {
    // Waiting for idleness means waiting for the first paint, which only queued messages are worth.
    if (loading && messagePosted) enter(LOAD);
    loading = false;
  });
  hear(Say.Forget, () => {
    epoch += 1;
    outstanding = 0;
    running = lingering = action = null;
    loading = messagePosted = blamesAll = false;
  });
  const blame = (all: boolean) => (): void => {
    blamesAll = all;
    if (!action) actionAt = now();
    action = { epoch, timers: 0, steps: 0 };
    enter(action);
  };
  hear(Say.Blame, blame(false));
  hear(Say.BlameAll, blame(true));
}
