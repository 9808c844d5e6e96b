// jQuery UI's widgets, which are made of plain elements and their listeners.

import type { Line } from "../../support/snapshot.ts";
import { type Episode, nth, type Solvers } from "./episode.ts";

/** Opens the calendar and pages back from December 2016, where it starts. */
export async function pickDate(page: Episode, field: Line | undefined): Promise<void> {
  const [month, day] = page.asks(/(\d+)\/(\d+)\/2016/);
  const title = new Date(2016, Number(month) - 1).toLocaleString("en", { month: "long" });
  await page.tap(field);
  while (!page.text.includes(title)) await page.tap(/Prev/);
  await page.tap(page.all("link").find(({ name }) => name === `${Number(day)}`));
  // It fades out, and covers the buttons meanwhile.
  await page.act("wait_for", { gone: `${title} 2016` });
}

/** Types the start of an entry, and takes the first suggestion that fits. */
export async function complete(
  page: Episode,
  field: Line | undefined,
  start: string,
  fits: (entry: string) => boolean,
): Promise<void> {
  await page.type(field, start);
  await page.tap(
    page.lines.find(({ ref, role, name }) => ref && role !== "textbox" && role !== "button" && fits(name)),
  );
}

/** Takes hold of a slider and moves it by key, going by the number that is written after it. */
async function slide(page: Episode, index: number, wanted: string): Promise<void> {
  await page.tap(page.lines.filter(({ ref, name, role }) => ref && !name && role !== "checkbox")[index]);
  for (;;) {
    const gap = Number(wanted) - Number(page.text.match(/^-?\d+$/gm)?.[index]);
    if (gap === 0) return;
    await page.act("press_key", { key: gap > 0 ? "ArrowRight" : "ArrowLeft" });
  }
}

async function scrollToEnd(page: Episode, direction: string): Promise<void> {
  const ref = page.ref(page.all("textbox")[0]);
  for (let left = 30; left > 0; left--) await page.call("scroll", { ref, direction });
  await page.look();
}

export const widgets: Solvers = {
  async "choose-date"(page) {
    await pickDate(page, page.all("textbox")[0]);
    await page.submit();
  },
  async "use-autocomplete"(page) {
    const [start, end = ""] = page.asks(/starts with "(.*?)"(?: and ends with "(.*)")?/);
    await complete(
      page,
      page.find("Tags:"),
      start,
      (entry) => entry.startsWith(start) && entry.endsWith(end),
    );
    await page.submit();
  },
  async "use-slider"(page) {
    await slide(page, 0, page.asks(/Select (\S+)/)[0]);
    await page.submit();
  },
  async "use-slider-2"(page) {
    for (const [index, wanted] of page.asks(/(\d+),(\d+),(\d+)/).entries()) await slide(page, index, wanted);
    await page.submit();
  },
  async "form-sequence"(page) {
    const [wanted, box] = page.asks(/Select (\S+) .* the (\w+) checkbox/);
    await slide(page, 0, wanted);
    await page.tap(nth(page.all("checkbox"), box));
    await page.submit();
  },
  async "use-spinner"(page) {
    const wanted = Number(page.asks(/Select (\S+)/)[0]);
    // The page refuses every key, so only its arrows will do.
    for (let left = Math.abs(wanted); left > 0; left--)
      await page.tap(page.hinted(wanted > 0 ? "up" : "down")[0]);
    await page.submit();
  },
  async "click-menu"(page) {
    const path = page.asks(/Select (.*)/)[0].split(">");
    for (const name of path.slice(0, -1)) await page.act("hover", { ref: page.ref(name) });
    await page.tap(path.at(-1));
  },
  async "scroll-text-2"(page) {
    await scrollToEnd(page, page.instruction.includes("bottom") ? "down" : "up");
    await page.submit();
  },
  async "sign-agreement"(page) {
    if (page.instruction.includes("cancel button")) return page.tap("Cancel");
    const [name, button] = page.asks(/"(.*)" then press "(.*)"/);
    await scrollToEnd(page, "down");
    await page.type("Name", name);
    await page.tap(button);
  },
};

const drag = (page: Episode, from: Line | undefined, to: Line | undefined): Promise<void> =>
  page.act("swipe", { ref: page.ref(from), toRef: page.ref(to) });

const items = (page: Episode): Line[] => page.all("listitem");

/** Drags the named item to the place that `placeOf` works out from the instruction and the item's own place. */
function reorder(page: Episode, placeOf: (wish: string, from: number) => number): Promise<void> {
  const [name, wish] = page.asks(/Drag (\S+) (.*)/);
  const from = items(page).findIndex(({ text }) => text === name);
  return drag(page, items(page)[from], items(page).at(placeOf(wish, from)));
}

export const dragging: Solvers = {
  async "drag-box"(page) {
    await drag(page, page.find("s"), page.find("L"));
    await page.submit();
  },
  "drag-items": (page) =>
    reorder(page, (wish, from) => {
      if (wish.includes("by one")) return from + (wish.startsWith("up") ? -1 : 1);
      return wish.includes("top") ? 0 : wish.includes("bottom") ? -1 : Number(wish.match(/\d/)) - 1;
    }),
  "drag-items-grid": (page) =>
    reorder(page, (wish, from) => {
      const rows = /up|top/.test(wish) ? -1 : /down|bottom/.test(wish) ? 1 : 0;
      const columns = wish.includes("left") ? -1 : wish.includes("right") ? 1 : 0;
      return (wish.includes("by one") ? from : 4) + 3 * rows + columns;
    }),
  async "drag-sort-numbers"(page) {
    for (const place of items(page).keys()) {
      const [lowest] = items(page)
        .slice(place)
        .sort((a, b) => Number(a.text) - Number(b.text));
      if (lowest !== items(page)[place]) await drag(page, lowest, items(page)[place]);
    }
    await page.submit();
  },
};
