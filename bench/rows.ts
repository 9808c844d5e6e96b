// What is measured, and what Tapwright is held to on each row.

import type { Client } from "@modelcontextprotocol/client";
import { Installation } from "../tests/support/installation.ts";
import { isBrowser, isMainBrowser, megabytesOf } from "../tests/support/scratch.ts";
import type { Field } from "./contestants/contestant.ts";
import { tapwright } from "./contestants/tapwright.ts";
import type { Lane, Page, Sample } from "./lane.ts";
import { FIELDS } from "./pages/fields.ts";

/** The best peer's figure over ours is at least `ratio`, or ours is at most `most`. */
export type Target = { ratio: number } | { most: number };

export interface Row {
  id: string;
  title: string;
  unit: "ms" | "KB" | "MB";
  target: Target;
  repeats: number;
  /** The page that is opened, untimed, before the first round. */
  on?: Page;
  live?: boolean;
  /** Rounds count from 1. In a timed row, the first is a warm-up that is left out. */
  measure(lane: Lane, round: number): Promise<Sample>;
}

export const LEVEL: Target = { ratio: 1 / 1.1 };

const SMALL: Page = { path: "/small", landmark: "Blue mug" };
const LARGE: Page = { path: "/large", landmark: "All orders" };
const HUGE: Page = { path: "/huge", landmark: "All orders" };
const APP: Page = { path: "/app", landmark: "Cart holds 0 mugs" };
const DOCS: Page = { path: "/std/vec/struct.Vec.html", landmark: "A contiguous growable array type" };

type Kind = Omit<Row, "target" | "repeats">;

const cold = (page: Page): Kind => ({
  id: "cold",
  title: "cold start to snapshot",
  unit: "ms",
  async measure(lane) {
    await lane[Symbol.asyncDispose]();
    return lane.open(page);
  },
});

const open = (on: Page): Kind => ({
  id: "open",
  title: "open and snapshot",
  unit: "ms",
  on: SMALL,
  measure: (lane) => lane.open(on),
});

const snapshot = (on: Page): Kind => ({
  id: "snapshot",
  title: "snapshot",
  unit: "ms",
  on,
  measure: (lane) => lane.time(() => lane.session.snapshot(), on.landmark),
});

/** Here a remembered snapshot is of no use. */
const changed = (on: Page): Kind => ({
  id: "changed",
  title: "snapshot after the page changed itself",
  unit: "ms",
  on,
  live: true,
  async measure(lane, round) {
    await lane.changeNote(`Note ${round} came`);
    return lane.time(() => lane.session.snapshot(), `Note ${round} came`);
  },
});

const step = (on: Page, measure: Row["measure"]): Kind => ({
  id: "step",
  title: "step",
  unit: "ms",
  on,
  measure,
});

const addToCart: Row["measure"] = (lane, round) =>
  lane.click("button", "Add to cart", `Cart holds ${round} mugs`);

/** Each round's row is somewhere else in the table, and has to be scrolled to. */
const shipOneOf =
  (count: number): Row["measure"] =>
  (lane, round) => {
    const order = ((round * (count * 0.38 + 1)) % count) + 1;
    return lane.click("button", `Ship ${order}`, `Order ${order} shipped`);
  };

const openSettings: Row["measure"] = async (lane) => {
  await lane.open(DOCS);
  return lane.click("link", "Settings", "Auto-hide item contents for large items");
};

const fetchStep: Kind = {
  id: "fetch",
  title: "step with a 150 ms fetch",
  unit: "ms",
  on: SMALL,
  measure: (lane, round) => lane.click("button", "Check stock", `Check ${round} found stock`),
};

const form = (on: Page): Kind => ({
  id: "form",
  title: "fill five fields and submit",
  unit: "ms",
  on,
  async measure(lane, round) {
    const { session } = lane;
    const fields: Field[] = [];
    for (const label of FIELDS) {
      fields.push({ label, ref: await session.locate("textbox", label), value: `${label} number ${round}` });
    }
    const submit = await session.locate("button", "Place order");
    const result = `Placed for ${fields.map(({ value }) => value).join(", ")}`;
    return lane.time(() => session.fillAndSubmit(fields, submit), result);
  },
});

const screenshot: Kind = {
  id: "screenshot",
  title: "screenshot",
  unit: "ms",
  on: SMALL,
  measure: (lane) =>
    lane.time(async () => {
      const image = await lane.session.screenshot();
      const isImage = /^(ffd8ff|89504e)/.test(image.toString("hex", 0, 3));
      // A blank window makes a JPEG of about 6 KB.
      if (!isImage || image.length < 10_000)
        throw new Error(`${image.length} bytes are no picture of the page`);
      return "";
    }),
};

const kilobytes = (text: string): Sample => ({ value: Buffer.byteLength(text) / 1000 });

const size = (on: Page): Kind => ({
  id: "size",
  title: "default snapshot",
  unit: "KB",
  on,
  measure: async (lane) => kilobytes(await lane.session.snapshot()),
});

/** Every process but the browser's. For Tapwright that is the stdio client and the server. */
const memory = (on: Page): Kind => ({
  id: "memory",
  title: "own memory",
  unit: "MB",
  on,
  async measure({ session }) {
    await session.snapshot();
    const all = session.scratch.processes();
    const own = all.filter((found) => !isBrowser(found));
    // Whatever started the browser must be among those counted.
    const starter = all.find(isMainBrowser)?.parent;
    if (!own.some(({ pid }) => pid === starter))
      throw new Error("The browser's parent process was not found");
    return { value: megabytesOf(own) };
  },
});

const toolList = async (client: Client): Promise<Sample> =>
  kilobytes(JSON.stringify((await client.listTools()).tools));

const browserTools: Kind = {
  id: "browser",
  title: "with `--tools browser`",
  unit: "KB",
  on: SMALL,
  measure: (lane) => toolList(lane.session.client),
};

const allTools: Kind = {
  ...browserTools,
  id: "all",
  title: "whole",
  async measure(lane) {
    if (lane.contestant !== tapwright) return toolList(lane.session.client);
    using installation = await Installation.withPhone(lane.site.url);
    await using agent = await installation.overStdio();
    return await toolList(agent.client);
  },
};

function set(name: string, label: string, repeats: number, rows: [Kind, Target, repeats?: number][]): Row[] {
  return rows.map(([kind, target, own]) => ({
    ...kind,
    id: `${name}.${kind.id}`,
    title: `${label}: ${kind.title}`,
    target,
    repeats: kind.unit === "ms" ? (own ?? repeats) : 1,
  }));
}

const longPage = (on: Page, measureStep: Row["measure"]): [Kind, Target][] => [
  [open(on), { ratio: 3 }],
  [snapshot(on), { ratio: 5 }],
  [changed(on), { ratio: 5 }],
  [step(on, measureStep), { ratio: 10 }],
  [size(on), { most: 16 }],
  [memory(on), { ratio: 4 }],
];

export const DEFAULT_SETS = ["small", "large", "tools"];

export const rows: Row[] = [
  ...set("small", "Small page", 21, [
    [cold(SMALL), LEVEL, 7],
    [open(SMALL), LEVEL],
    [snapshot(SMALL), { ratio: 2 }],
    [changed(SMALL), { ratio: 2 }],
    [step(SMALL, addToCart), { ratio: 3 }],
    [fetchStep, LEVEL, 11],
    [form(SMALL), { ratio: 3 }, 11],
    [screenshot, LEVEL],
  ]),
  ...set("large", "2,000 rows", 5, longPage(LARGE, shipOneOf(2000))),
  ...set("tools", "Tool list", 1, [
    [allTools, { most: 24 }],
    [browserTools, { most: 18 }],
  ]),
  ...set("app", "Material UI app", 11, [
    [open(APP), LEVEL],
    [snapshot(APP), { ratio: 2 }],
    [changed(APP), { ratio: 2 }],
    [step(APP, addToCart), { ratio: 3 }],
    [form(APP), { ratio: 3 }],
  ]),
  ...set("docs", "Rust's `Vec` docs", 5, longPage(DOCS, openSettings)),
  ...set("huge", "20,000 rows", 3, longPage(HUGE, shipOneOf(20_000))),
];
