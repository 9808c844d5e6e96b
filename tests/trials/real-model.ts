// Two sentences to a real model, judged by the shop's and the phone's own records.

import assert from "node:assert/strict";
import { runCommand } from "../support/command.ts";
import { Installation } from "../support/installation.ts";
import { openShop } from "../support/shop.ts";

const USAGE = "Usage: scripts/try-local-model";
const SETTINGS = "com.android.settings";

await runCommand(USAGE, async () => {
  using shop = await openShop();
  using tapwright = await Installation.withPhone(shop.url, process.argv.slice(2));
  const first = await tapwright.serve();
  const say = async (sentence: string): Promise<string> => {
    console.log(`\n$ tapwright chat "${sentence}"`);
    const start = performance.now();
    console.log(await tapwright.run("chat", sentence));
    console.log(`(${((performance.now() - start) / 1000).toFixed(1)} s)`);
    return sentence;
  };

  const toBrowser = await say(`open ${shop.at("/mugs")}`);
  assert.ok(shop.visits.includes("/mugs"), "The shop was never asked for the page");
  assert.notEqual((await tapwright.phone.record()).foreground, SETTINGS);
  const toPhone = await say("open the Settings app");
  assert.equal((await tapwright.phone.record()).foreground, SETTINGS);

  await first.service.stop();
  const second = await tapwright.serve();
  const threads = (await tapwright.run("chat", "--list")).split("\n");
  for (const [sentence, tool] of [
    [toBrowser, "open_page"],
    [toPhone, "open_app"],
  ] as const) {
    const id = threads.find((line) => line.includes(sentence))?.split(/\s/)[0];
    assert.ok(id, `No thread is titled "${sentence}" after the restart: ${threads}`);
    assert.match(await tapwright.run("chat", "--thread", id, "--show"), new RegExp(tool));
  }
  await second.service.stop();
  console.log(
    "\nThe shop served the page, the phone shows Settings, and both threads are there after a restart.",
  );
  return true;
});
