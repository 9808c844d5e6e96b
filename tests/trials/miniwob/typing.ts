import type { Line } from "../../support/snapshot.ts";
import { type Episode, nth, type Solvers } from "./episode.ts";

const contentsOf = (field: Line | undefined): string => field?.attributes.value ?? "";

/** The cell to the right of the one that says `key`. */
const lookUp = (page: Episode, key: string): string => page.reads(new RegExp(`^${key}\\n(.*)`, "m"))[0];

/** The fields stand in any order, and their labels are only text nearby. */
async function searchMovies(page: Episode): Promise<void> {
  const [genre, director, year] = page.asks(/for (.*) movies directed by (.*) from year (\d+)/);
  const labels = page.text.match(/genre|director|year|released date/gi) ?? [];
  const values = [...new Set(labels)].map((label) =>
    /genre/i.test(label) ? genre : /dir/i.test(label) ? director : year,
  );
  await page.fill(...page.all("textbox").map((field, index): [Line, string] => [field, values[index] ?? ""]));
  await page.tap(/^(Submit|Search|Go!)$/);
}

export const typing: Solvers = {
  "enter-text": (page) => page.answer(page.asks(/"(.*)"/)[0]),
  "enter-text-2": (page) => {
    const [text, letterCase] = page.asks(/"(.*)" in all (\w+)/);
    return page.answer(letterCase === "upper" ? text.toUpperCase() : text.toLowerCase());
  },
  "enter-date": (page) => {
    const [month, day, year] = page.asks(/(\d+)\/(\d+)\/(\d+)/);
    return page.answer(`${year}-${month}-${day}`);
  },
  "enter-time": (page) => page.answer(page.asks(/Enter (.*) as the/)[0]),
  async "enter-password"(page) {
    const [password] = page.asks(/"(.*)"/);
    await page.fill(...page.all("textbox").map((field): [Line, string] => [field, password]));
    await page.submit();
  },
  async "login-user"(page) {
    const [name, password] = page.asks(/"(.*)" and .* "(.*)"/);
    const [first, second] = page.all("textbox");
    await page.fill([first, name], [second, password]);
    await page.tap("Login");
  },
  "multi-layouts": searchMovies,
  "multi-orderings": searchMovies,
};

export const reading: Solvers = {
  async "copy-paste"(page) {
    const fields = page.all("textbox");
    await page.type(
      fields.find((field) => !contentsOf(field)),
      contentsOf(fields.find(contentsOf)),
    );
    await page.submit();
  },
  "copy-paste-2": (page) =>
    page.answer(contentsOf(nth(page.all("textbox"), page.asks(/the (\w+) text area/)[0]))),
  "find-word": (page) =>
    page.answer(nth(page.text.match(/[a-z]+/gi) ?? [], page.asks(/the (\w+) word/)[0]) ?? ""),
  "read-table": (page) => page.answer(lookUp(page, page.asks(/value of (.*) into/)[0])),
  async "read-table-2"(page) {
    const keys = page.text.match(/^.*(?=:$)/gm) ?? [];
    await page.fill(
      ...page.all("textbox").map((field, index): [Line, string] => [field, lookUp(page, keys[index] ?? "")]),
    );
    await page.submit();
  },
  async "scroll-text"(page) {
    // A snapshot cuts long text.
    const text = await page.call("read_text", { ref: page.ref(page.all("textbox")[0]) });
    await page.answer(text.match(/[a-z]+/gi)?.at(-1) ?? "");
  },
  "simple-arithmetic": (page) => {
    const [a, sign, b] = page.reads(/(\d+) (.) (\d+) =/);
    return page.answer(sign === "+" ? +a + +b : sign === "-" ? +a - +b : +a * +b);
  },
  "simple-algebra": (page) => {
    const [a, sign, b, total] = page.reads(/(\w+) (.) (\w+) = (-?\d+)/);
    const known = Number(a === "x" ? b : a);
    return page.answer(sign === "+" ? +total - known : a === "x" ? +total + known : known - +total);
  },
  "text-transform": (page) =>
    page.answer(
      page
        .all("text")
        .map(({ name }) => name)
        .join("")
        .replaceAll(" ", ""),
    ),
};
