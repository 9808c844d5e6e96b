// Waits until the page has done what an action, or its own loading, set off.

import { Say } from "../../channel";
import { hooks, tell } from "../link";
import { changes, flushMutations } from "../see/changes";
import { last } from "../see/look";
import { observedHaveMoved } from "../see/observed";
import { animatedElement, msLeft, passingAnimations } from "../see/page";
import { action, blame } from "./action";

/** After a page is parsed, the time that its images and frames, and then its first requests, may take. */
const LOAD_GRACE_MS = 1000;
const LOAD_WORK_MS = 3000;
const LONGEST_ANIMATION_MS = 500;
/** A frame that is out of view is never drawn. */
const LONGEST_FRAME_MS = 100;
const REVEALS =
  /\b(opacity|transform|translate|scale|visibility|display|top|left|right|bottom|height|width|max|grid)/;

/** Whether `start` called back within `ms`. */
export function within(ms: number, start: (done: () => void) => void): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    start(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

/** Ends after the next frame's observers and scroll listeners have run. */
export function nextFrame(): Promise<boolean> {
  return within(LONGEST_FRAME_MS, (done) => requestAnimationFrame(() => scheduler.postTask(done)));
}

async function idle(until: number): Promise<boolean> {
  while (hooks.busy && performance.now() < until) {
    await within(until - performance.now(), (done) => {
      hooks.onIdle = done;
    });
  }
  return !hooks.busy;
}

/** Short animations that bring text in or take it away. A button's own ripple or glow is not one. */
function revealingAnimations(): Animation[] {
  return passingAnimations().filter((animation) => {
    const element = animatedElement(animation);
    const effect = animation.effect as KeyframeEffect;
    if (!element || effect.pseudoElement || action.aimedAt?.contains(element)) return false;
    const isNew = animation.startTime === null || Number(animation.startTime) >= action.beganAt;
    const reveals = (): boolean => effect.getKeyframes().some((it) => REVEALS.test(Object.keys(it).join()));
    const isContent = !element.closest("label, legend") && element.textContent.trim() !== "";
    return isNew && msLeft(animation) <= LONGEST_ANIMATION_MS && isContent && reveals();
  });
}

async function loaded(ms: number): Promise<boolean> {
  const reaches = (event: string, most: number): Promise<boolean> =>
    within(most, (done) => addEventListener(event, done, { once: true }));
  if (document.readyState === "loading" && !(await reaches("DOMContentLoaded", ms))) return false;
  return document.readyState === "complete" || reaches("pageshow", Math.min(ms, LOAD_GRACE_MS));
}

export interface Patience {
  workMs: number;
  loadMs: number;
  /** Something arrived that the hooks cannot follow, such as a script. */
  resume: boolean;
}

/** Whether the page came to rest in time. */
export async function settle({ workMs, loadMs, resume }: Patience): Promise<boolean> {
  if (action.document !== document) {
    action.document = document;
    const isLoaded = await loaded(loadMs);
    const isIdle = await idle(performance.now() + Math.min(workMs, LOAD_WORK_MS));
    tell(Say.Forget);
    return isLoaded && isIdle;
  }
  const until = performance.now() + workMs;
  if (resume) blame();
  await idle(until);
  flushMutations();
  if (action.needsFrame || (changes.count !== action.changeCount && observedHaveMoved())) {
    action.needsFrame = false;
    await within(LONGEST_FRAME_MS, (done) =>
      requestAnimationFrame(() => {
        blame();
        scheduler.postTask(done);
      }),
    );
    await idle(until);
  }
  const animations = action.id === 0 ? [] : revealingAnimations();
  if (animations.length > 0) {
    const ended = Promise.allSettled(animations.map((animation) => animation.finished));
    await within(LONGEST_ANIMATION_MS + LONGEST_FRAME_MS, (done) => ended.then(done));
    blame();
  }
  const isIdle = await idle(until);
  action.changeCount = changes.count;
  tell(Say.Forget);
  return isIdle;
}

/** Ends at the next mutation, or after `ms`, since values and styles change without one. */
export async function changed(ms: number): Promise<void> {
  flushMutations();
  if (changes.count !== last.changeCount) return;
  await within(ms, (done) => {
    changes.onChange = done;
  });
}
