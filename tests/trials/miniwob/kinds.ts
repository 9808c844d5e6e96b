import { choosing, clicking } from "./clicking.ts";
import type { Solvers } from "./episode.ts";
import { exploring, flows } from "./flows.ts";
import { reading, typing } from "./typing.ts";
import { dragging, widgets } from "./widgets.ts";

export const kinds: Record<string, Solvers> = {
  Clicking: clicking,
  Choosing: choosing,
  Typing: typing,
  Reading: reading,
  Widgets: widgets,
  Dragging: dragging,
  Exploring: exploring,
  Flows: flows,
};

/** Tasks that the tools fall short of. They count against the score, and docs/miniwob.md says why. */
export const UNSOLVED = ["click-pie", "use-spinner"];
