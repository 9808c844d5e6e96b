// Tasks in which the next step depends on what the last one showed.

import type { Episode, Solvers } from "./episode.ts";
import { complete, pickDate } from "./widgets.ts";

/** Opens one part after another until the quoted link shows. */
const findLinkIn =
  (prefix: string) =>
  async (page: Episode): Promise<void> => {
    const [link] = page.asks(/"(.*)"/);
    for (let number = 1; !page.find(link); number++) {
      const part = `${prefix}${number}`;
      await page.tap(part);
      // An accordion slides open, and an answer does not wait for animation.
      while (!page.all("tabpanel").some(({ name }) => name === part)) await page.look();
    }
    await page.tap(link);
  };

export const exploring: Solvers = {
  "click-tab-2": findLinkIn("Tab #"),
  "click-tab-2-hard": findLinkIn(""),
  "click-collapsible-2": findLinkIn("Section #"),
  async "navigate-tree"(page) {
    const [name] = page.asks(/"(.*)"/);
    while (!page.find(name)) await page.tap(page.hinted("expandable")[0]);
    await page.tap(name);
  },
  async "click-pie"(page) {
    await page.tap("+");
    await page.tap(page.asks(/"(.*)"/)[0]);
  },
  async "find-greatest"(page) {
    const numbers: number[] = [];
    for (const index of page.all("clickable").keys()) {
      await page.tap(page.all("clickable")[index]);
      numbers.push(Number(page.all("clickable")[index]?.name));
    }
    await page.tap(page.all("clickable")[numbers.indexOf(Math.max(...numbers))]);
    await page.submit();
  },
  async "guess-number"(page) {
    for (let [low, high] = [0, 9]; ; ) {
      const guess = (low + high) >> 1;
      await page.answer(guess);
      if (page.text.includes("lower than")) high = guess - 1;
      else if (page.text.includes("higher than")) low = guess + 1;
      else return;
    }
  },
  async "generate-number"(page) {
    const [wish, bound] = page.asks(/(odd|even|less|greater)(?: than (\d+))?/);
    const fits = (n: number): boolean =>
      wish === "less" ? n < +bound : wish === "greater" ? n > +bound : n % 2 === +(wish === "odd");
    do await page.tap("Generate");
    while (!fits(Number(page.reads(/^(\d+)$/m)[0])));
    await page.submit();
  },
};

/** Where a user's posts stand in the feed. */
const postsOf = (page: Episode, user: string): number[] =>
  [...page.text.matchAll(/ (@\S+)/g)].flatMap(([, author], index) => (author === user ? [index] : []));

export const flows: Solvers = {
  async "search-engine"(page) {
    const [query, position] = page.asks(/enter "(.*?)" .* the (\d+)\w+ search result/);
    await page.type(page.all("textbox")[0], query);
    await page.tap("Search");
    const index = Number(position) - 1;
    if (index >= 3) await page.tap(`${Math.floor(index / 3) + 1}`);
    await page.tap(page.all("link")[index % 3]);
  },
  async "phone-book"(page) {
    const [person, property] = page.asks(/Find (\S+) in .* their (\w+)/);
    while (page.all("heading")[0]?.name !== person) await page.tap(">");
    await page.tap(page.reads(new RegExp(`^${property}:\\n(.*)`, "mi"))[0]);
  },
  async "login-user-popup"(page) {
    const values = page.asks(/"(.*)" and .* "(.*)"/);
    for (const [index, value] of values.entries()) {
      await page.tap(page.all("textbox")[index]);
      if (page.find("Cancel")) await page.tap("Cancel");
      await page.type(page.all("textbox")[index], value);
    }
    await page.tap("OK");
  },
  async "book-flight"(page) {
    const [wish, from, to] = page.asks(/the (\w+) one-way flight from: (.*) to: (.*) on/);
    for (const [field, place] of [
      ["From:", from],
      ["To:", to],
    ] as const) {
      await complete(page, page.find(field), place, (entry) => entry.includes(place));
    }
    await pickDate(page, page.all("textbox")[2]);
    await page.tap("Search");
    const sizes =
      wish === "cheapest"
        ? [...page.text.matchAll(/\$(\d+)/g)].map(([, price]) => Number(price))
        : [...page.text.matchAll(/(\d+)h (\d+)m/g)].map(
            ([, hours, minutes]) => Number(hours) * 60 + Number(minutes),
          );
    await page.tap(
      page.all("button").filter(({ name }) => name.includes("$"))[sizes.indexOf(Math.min(...sizes))],
    );
  },
  async terminal(page) {
    // The page empties its hidden field at every key, so `type_text` could not read the text back.
    const run = async (command: string): Promise<void> => {
      for (const key of [...command, "Enter"])
        await page.call("press_key", { key: key === " " ? "Space" : key });
      await page.look();
    };
    const [extension] = page.asks(/extension(?: (\.\S+)|\.)$/);
    while (!page.all("textbox")[0]?.states.includes("focused")) await page.act("press_key", { key: "Tab" });
    await run("ls");
    const files = page.reads(/\$ ls\n(.*)/)[0].split(" ");
    await run(`rm ${files.find((file) => (extension ? file.endsWith(extension) : !file.includes(".")))}`);
  },
  async "email-inbox"(page) {
    const [sender] = page.asks(/by (\S+) and/);
    await page.tap(page.lines.find(({ name }) => name === sender)?.parent);
    if (page.instruction.includes("reply")) {
      await page.tap("Reply");
      await page.type(page.all("textbox").at(-1), page.asks(/"(.*)"/)[0]);
      await page.tap(page.hinted("send")[0]);
    } else if (page.instruction.includes("forward")) {
      await page.tap("Forward");
      await page.type(page.all("textbox")[0], page.asks(/email to (.*)\./)[0]);
      await page.tap(page.hinted("send")[0]);
    } else {
      await page.tap(page.hinted(page.asks(/the (trash|star) icon/)[0])[0]);
    }
  },
  async "social-media"(page) {
    const [user, action] = page.asks(/user (\S+), .* "(.*)"/);
    const [post = 0] = postsOf(page, user);
    const icon = page.hinted(action.toLowerCase())[post];
    await page.tap(icon ?? page.hinted("more")[post]);
    if (!icon) await page.tap(new RegExp(`^${action}`));
  },
  async "social-media-some"(page) {
    const [action, number, user] = page.asks(/"(.*)" button on (\d+) posts? by (\S+)/);
    for (const post of postsOf(page, user).slice(0, Number(number)))
      await page.tap(page.hinted(action.toLowerCase())[post]);
    await page.submit();
  },
  async "order-food"(page) {
    const [names, number, kind] = page.asks(/item: (.*)|Order (\d+) items that are (.*)/);
    // A dish's name and the icons of its ingredients come before its buttons.
    for (const name of names?.split(", ") ?? Array<string>(Number(number)).fill(kind)) {
      const dish = page.lines.findIndex((line) => line.name === name);
      await page.tap(page.lines.slice(dish).find((line) => line.name === "+"));
    }
    await page.tap("Order!");
  },
};
