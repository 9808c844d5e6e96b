// The action under way: its deadline, and its targets as they read when the driver chose them.

import { Say } from "../../channel";
import { tell } from "../link";
import { Refusal } from "../refusal";
import { changes } from "../see/changes";
import { observedHaveMoved } from "../see/observed";
import { noteDisturbance } from "../see/ticking";
import { type Target, targetOf } from "./context";

/** Comes with every call that belongs to an action. */
export interface Order {
  id: number;
  /** No input may land after this time on the wall clock. */
  until: number;
}

export const action = {
  id: 0,
  /** The document whose loading has been waited for, or that has been acted on. */
  document: null as Document | null,
  until: 0,
  targets: new Map<number, Target>(),
  /** The state of the page when the action began, to tell what it caused. */
  changeCount: 0,
  beganAt: 0,
  /** Something was moved whose effects come with the next frame. */
  needsFrame: false,
  aimedAt: null as Element | null,
};

export function isLate(): boolean {
  return Date.now() > action.until;
}

export function join({ id, until }: Order): void {
  if (id !== action.id) {
    const beganAt = Number(document.timeline.currentTime);
    Object.assign(action, {
      id,
      document,
      until,
      beganAt,
      changeCount: changes.count,
      needsFrame: false,
      aimedAt: null,
    });
    action.targets.clear();
    observedHaveMoved();
    tell(Say.Forget);
  }
  if (isLate())
    throw new Refusal("device_busy", "The page was busy for too long, so nothing was sent. Try again.");
}

export function target(key: number): Target {
  const known = action.targets.get(key) ?? targetOf(key);
  action.targets.set(key, known);
  return known;
}

/** What the page does next is the action's doing. */
export function blame(): void {
  noteDisturbance();
  tell(Say.Blame);
}
