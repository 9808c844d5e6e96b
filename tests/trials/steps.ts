// A long session on one lease: every step lands once, memory stays flat, and no process is left.

import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import type { Agent } from "../support/agent.ts";
import { count, runCommand } from "../support/command.ts";
import { Installation } from "../support/installation.ts";
import { isBrowser, megabytesOf } from "../support/scratch.ts";
import { page, send, serveSite } from "../support/site.ts";
import { parse, refOf, shows } from "../support/snapshot.ts";

const USAGE = "Usage: scripts/trial steps [--steps 1000]";

/** Each save replaces every row, so whatever is kept for an element or a ref piles up unless it is let go. */
const NOTES = page(
  "Notes",
  `<form id="form"><label>Note <input id="note"></label> <button>Save</button></form><ul id="list"></ul>
  <script>
    form.onsubmit = async (event) => {
      event.preventDefault();
      const saved = await (await fetch("/save?note=" + note.value)).text();
      console.log(saved);
      list.innerHTML = Array.from({ length: 40 }, (_, row) =>
        "<li>" + saved + ", copy " + row + " <button>Remove</button>").join("");
    };
  </script>`,
);

/** How much each side may grow from the end of the warm-up to the end. Chromium collects its garbage late. */
const ALLOWED = { own: 1.15, browser: 1.3 };
const READINGS = 10;
const WARM_READINGS = 3;

/** Types a note and saves it, which is two steps. Now and then it also reloads, and takes a screenshot. */
async function saveNote(agent: Agent, url: string, number: number): Promise<void> {
  const { text } = await (number % 100 === 1 ? agent.call("open_page", { url }) : agent.call("snapshot"));
  const typed = await agent.call("type_text", { ref: refOf(text, "textbox", "Note"), text: `${number}` });
  assert.equal(
    parse(typed.text).find(({ name }) => name === "Note")?.attributes.value,
    `${number}`,
    typed.text,
  );
  const saved = await agent.call("tap", { ref: refOf(text, "button", "Save") });
  assert.ok(shows(saved.text, `Saved note ${number},`), saved.text);
  assert.deepEqual([typed.header.effect, saved.header.effect], ["confirmed", "confirmed"]);
  if (number % 10 === 0) await agent.call("screenshot");
}

await runCommand(USAGE, async () => {
  const { values } = parseArgs({ options: { steps: { type: "string", default: "1000" } } });
  const notesPerReading = Math.ceil(count("--steps", values.steps) / 2 / READINGS);
  const record: number[] = [];
  using site = await serveSite(({ pathname, searchParams }, response) => {
    if (pathname !== "/save") return send(response, NOTES);
    record.push(Number(searchParams.get("note")));
    send(response, `Saved note ${record.at(-1)}`);
  });
  using tapwright = await Installation.forBrowsers(site.url);
  const agent = await tapwright.overStdio();
  await agent.acquire({ deviceId: "browser-1" });

  console.log("| Steps | Tapwright, MB | Chromium, MB | Processes | ms a note |\n|--:|--:|--:|--:|--:|");
  const readings: (typeof ALLOWED)[] = [];
  let notes = 0;
  while (readings.length < READINGS) {
    const start = performance.now();
    for (let left = notesPerReading; left > 0; left--) await saveNote(agent, site.at("/"), ++notes);
    const pace = (performance.now() - start) / notesPerReading;
    const all = tapwright.scratch.processes();
    const browser = megabytesOf(all.filter(isBrowser));
    const own = megabytesOf(all) - browser;
    readings.push({ own, browser });
    console.log(
      `| ${notes * 2} | ${own.toFixed(1)} | ${browser.toFixed(0)} | ${all.length} | ${pace.toFixed(1)} |`,
    );
  }
  await agent.client.close();

  assert.deepEqual(
    record,
    Array.from({ length: notes }, (_, index) => index + 1),
  );
  for (const side of ["own", "browser"] as const) {
    const figures = readings.map((reading) => reading[side]);
    const growth = Math.min(...figures.slice(-2)) / Math.max(...figures.slice(0, WARM_READINGS));
    assert.ok(growth <= ALLOWED[side], `${side} memory grew ${growth.toFixed(2)}-fold after the warm-up`);
  }
  assert.deepEqual(await tapwright.scratch.survivors(), []);
  console.log(`\nThe site received each of ${notes} notes once, memory stayed flat, and no process is left.`);
  return true;
});
