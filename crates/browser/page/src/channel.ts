// What the two scripts say to each other. `hooks` runs in the page's own world, where it can see
// timers and listeners; `agent` runs in an isolated one, which the page cannot touch. They share one
// private event target. Nothing that `hooks` says is ever taken as proof of an action.

/** Dispatched on the window before any script of the page runs, to hand over the private target. */
export const HANDSHAKE = "tapwright";

export enum Say {
  /** Agent: forget all earlier work. */
  Forget = "forget",
  /** Agent: what runs from now until the page is idle is the action's doing. */
  Blame = "blame",
  /** Agent: so is everything until the next `Blame`, as the action has no event to start from. */
  BlameAll = "blameAll",
  /** Hooks: some of the action's work is outstanding. */
  Busy = "busy",
  Idle = "idle",
  /** Hooks: facts about nodes, carried as predicted events, whose related targets cross worlds intact. */
  Hints = "hints",
}

export enum Hint {
  Click = 1,
  Press = 2,
  Hover = 4,
  Keys = 8,
  Drop = 16,
  Scroll = 32,
  /** It listens for everything, on behalf of its descendants, as a framework's root does. */
  Delegates = 64,
  /** The page observes its size or its visibility. */
  Observes = 128,
  ShadowRoot = 256,
  Restyled = 512,
  /** Markup was parsed that may declare closed shadow roots. */
  Parsed = 1024,
  /** It listens for a field being left. */
  Leaves = 2048,
}
