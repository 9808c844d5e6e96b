// Runs in an isolated world of every frame. The driver calls it through `tapwright.call`.

import { Say } from "../channel";
import { action, blame, join, type Order } from "./act/action";
import { coveredBy } from "./act/aim";
import { aimSubmit, checkFields, findOption, focusedField, readFields, startField } from "./act/fill";
import { acceptsDrop, disarm, installGuard, refuseStrays } from "./act/guard";
import * as pointer from "./act/pointer";
import { scroll } from "./act/scroll";
import { changed, type Patience, settle } from "./act/settle";
import { expectFile, planUpload } from "./act/upload";
import { closedRoots, closest, isWithin } from "./dom";
import { awaitHooks, report, tell } from "./link";
import { Refusal } from "./refusal";
import { watchHints } from "./see/changes";
import { entryOf, Stale } from "./see/entry";
import { elementOnceKeyed, look, modal } from "./see/look";
import { prose } from "./see/prose";

/** Refuses, with the reason, if an element is missing only because something modal is over it. */
function explainAbsence({ key }: { key: number }): void {
  const element = elementOnceKeyed(key);
  if (!element?.checkVisibility()) return;
  const dialog = modal(false)?.node as Element | undefined;
  if (dialog && !isWithin(element, dialog)) throw coveredBy(dialog);
  if (closest(element, (it) => it.hasAttribute("inert"))) {
    throw new Refusal(
      "element_disabled",
      "The element is in a part of the page that is switched off (inert).",
    );
  }
}

const { lineElement, ...pointing } = pointer;
const calls = {
  ...pointing,
  acceptsDrop,
  aimSubmit,
  changed,
  checkFields,
  disarm,
  explainAbsence,
  findOption,
  focusedField,
  planUpload,
  readFields,
  scroll,
  settle,
  startField,
  begin: ({ redraws }: { redraws: boolean }): void => {
    action.needsFrame = redraws;
    tell(Say.BlameAll);
  },
  /** Makes the browser compute the styles and the layout that it has put off. */
  layOut: (): void => {
    document.getAnimations();
    document.documentElement?.getBoundingClientRect();
  },
  look: async ({
    have,
    restyled,
    patience,
  }: {
    have: number;
    restyled: boolean;
    patience: Patience | null;
  }) => {
    const settled = !patience || (await settle(patience));
    return { ...look(have, restyled), settled };
  },
  prose: ({ key }: { key: number | null }) =>
    prose(key === null ? ((modal(true)?.node as Element) ?? document.documentElement) : lineElement(key)),
};

const tapwright = {
  /** Answers in JSON, which crosses to the driver faster than an object does. */
  async call(name: keyof typeof calls, given: never, order: Order | null): Promise<string> {
    try {
      if (order) join(order);
      return JSON.stringify({ Ok: (await calls[name](given)) ?? null });
    } catch (error) {
      if (error instanceof Refusal) return JSON.stringify({ Err: error });
      throw error;
    }
  },
  keyOf: (element: Element): number => entryOf(element).key,
  addRootsAround(node: Node): void {
    for (let root = node.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
      closedRoots.set(root.host, root);
      entryOf(root.host).spoil(Stale.Wholly);
    }
  },
  expectFile,
  refuseStrays,
};

// A second guard in one window would cancel the input that the first expects.
if (!Object.hasOwn(globalThis, "tapwright")) {
  Object.assign(globalThis, { tapwright });
  installGuard();
  awaitHooks();
  watchHints();
  // A step through history within one document starts with these.
  addEventListener("popstate", blame);
  addEventListener("hashchange", blame);
  navigation.addEventListener("navigate", (event) => event.downloadRequest !== null && report("download"));
}
