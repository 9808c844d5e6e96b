// The main job, with the official MCP client. The shop's own record is the judge.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Agent } from "./support/agent.ts";
import { Installation } from "./support/installation.ts";
import { isBrowser } from "./support/scratch.ts";
import { openShop, type Shop } from "./support/shop.ts";
import { refOf, shows } from "./support/snapshot.ts";

async function orderAMug(agent: Agent, shop: Shop): Promise<void> {
  assert.match((await agent.call("list_devices")).text, /browser-1/);
  await agent.acquire({ deviceId: "browser-1" });
  const { text: form } = await agent.call("open_page", { url: shop.at("/") });
  const filled = await agent.call("fill_form", {
    fields: [
      { ref: refOf(form, "textbox", "Name"), value: "Zoë O'Neil & Co" },
      { ref: refOf(form, "textbox", "Email"), value: "zoe@example.com" },
      { ref: refOf(form, "combobox", "Colour"), value: "Blue" },
      { ref: refOf(form, "textbox", "Deliver on"), value: "2030-04-05" },
      { ref: refOf(form, "checkbox", "Gift wrap"), value: "true" },
    ],
  });
  assert.equal(filled.header.effect, "confirmed");
  assert.deepEqual(shop.orders, []);

  const placed = await agent.call("tap", { ref: refOf(form, "button", "Place order") });
  assert.equal(placed.header.effect, "confirmed");
  assert.ok(shows(placed.text, "Order 1 received"), placed.text);
  await agent.release();
  assert.deepEqual(shop.orders, [
    { name: "Zoë O'Neil & Co", email: "zoe@example.com", colour: "b", date: "2030-04-05", wrap: "on" },
  ]);
}

test("over stdio, one order is placed and nothing is left running", { timeout: 180_000 }, async () => {
  using shop = await openShop();
  using tapwright = await Installation.forBrowsers(shop.url);
  {
    await using agent = await tapwright.overStdio();
    await orderAMug(agent, shop);
  }
  assert.deepEqual(await tapwright.scratch.survivors(), []);
});

test("over HTTP with an API key, one order is placed", { timeout: 180_000 }, async () => {
  using shop = await openShop();
  using tapwright = await Installation.forBrowsers(shop.url);
  const server = await tapwright.serve();
  const key = await tapwright.run("key", "create");
  await assert.rejects(tapwright.overHttp(server, `${key}x`), { status: 401 });
  await using agent = await tapwright.overHttp(server, key);
  await orderAMug(agent, shop);
  await server.service.stop();
  assert.deepEqual(await tapwright.scratch.survivors(isBrowser), []);
});
