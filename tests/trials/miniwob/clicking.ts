import { type Episode, nth, type Solvers } from "./episode.ts";

const tapQuoted = (page: Episode): Promise<void> => page.tap(page.asks(/"(.*)"/)[0]);

async function tick(page: Episode): Promise<void> {
  const [names] = page.asks(/Select (.*) and click/);
  if (names !== "nothing")
    await page.fill(...names.split(", ").map((name): [string, string] => [name, "true"]));
  await page.submit();
}

export const clicking: Solvers = {
  "click-button": (page) => page.tap(page.all("button").find(({ name }) => name === page.asks(/"(.*)"/)[0])),
  "click-link": tapQuoted,
  "unicode-test": tapQuoted,
  "click-dialog": (page) => page.tap(/Close/),
  "click-dialog-2": (page) => {
    const [label] = page.asks(/"(.*)"/);
    return page.tap(label === "x" ? /Close/ : label);
  },
  "click-tab": (page) => page.tap(page.asks(/(Tab #\d)/)[0]),
  "click-widget": (page) => {
    const [kind] = page.asks(/"(.*)"/);
    const isMultiline = kind === "textarea";
    const widgets = page.all(kind.startsWith("text") ? "textbox" : kind);
    return page.tap(widgets.find(({ attributes }) => (attributes.type === "multiline") === isMultiline));
  },
  "focus-text-2": (page) => page.tap(nth(page.all("textbox"), page.asks(/the (\w+) input/)[0])),
  "grid-coordinate": (page) => page.tap(page.hinted(page.asks(/(\(.*\))/)[0])[0]),
  async "click-button-sequence"(page) {
    await page.tap("ONE");
    await page.tap("TWO");
  },
  async "click-collapsible"(page) {
    await page.tap(/Section/);
    await page.submit();
  },
  async "ascending-numbers"(page) {
    await page.tap("1");
    // The numbers are now blank squares, which stand in the same order.
    for (let left = 4; left > 0; left--) await page.tap(page.lines.find(({ ref, name }) => ref && !name));
  },
};

export const choosing: Solvers = {
  "click-checkboxes": tick,
  "click-checkboxes-large": tick,
  "click-option": tick,
  async "choose-list"(page) {
    await page.fill([page.all("combobox")[0], page.asks(/Select (.*) from/)[0]]);
    await page.submit();
  },
  async "click-scroll-list"(page) {
    await page.fill([page.all("listbox")[0], page.asks(/Select (.*) from/)[0]]);
    await page.submit();
  },
  async "form-sequence-2"(page) {
    const [radio, number, box] = page.asks(/the (\w+) radio .* "(.*)" into the (\w+)/);
    await page.fill([nth(page.all("radio"), radio), "true"], [nth(page.all("textbox"), box), number]);
    await page.submit();
  },
  async "form-sequence-3"(page) {
    const [option, button] = page.asks(/Choose (.*) from .* "(.*)"/);
    await page.tap(page.hinted("selectric")[0]);
    await page.tap(option);
    await page.tap(button);
  },
  async "odd-or-even"(page) {
    for (const [row, number] of (page.text.match(/^-?\d+$/gm) ?? []).entries()) {
      const wanted = Number(number) % 2 ? "Odd" : "Even";
      await page.tap(page.all("button").filter(({ name }) => name === wanted)[row]);
    }
    await page.submit();
  },
  async "buy-ticket"(page) {
    const [wish] = page.asks(/(cheapest|expensive|shortest|longest)/);
    const offers = [...page.text.matchAll(/(\d+)h (\d+)m\n(Book for \$(\d+))/g)].map(
      ([, h, m, button, price]) => ({
        button,
        size: /short|long/.test(wish) ? Number(h) * 60 + Number(m) : Number(price),
      }),
    );
    offers.sort((a, b) => a.size - b.size);
    await page.tap(offers.at(/cheap|short/.test(wish) ? 0 : -1)?.button);
  },
};
