// Cards and modes. The site's and the phone's own records say whether anything happened.

import assert from "node:assert/strict";
import { test } from "node:test";
import { calls, eventually, NARROW, type Visitor } from "./stage.ts";
import { openStudio } from "./studio.ts";

const studio = await openStudio();
const { model, site, phone } = studio;

async function chooseMode(visitor: Visitor, name: string): Promise<void> {
  await visitor.page.getByRole("button", { name: /^Mode:/ }).press("Enter");
  await visitor.page.getByRole("menuitemradio", { name: new RegExp(`^${name}`) }).press("Enter");
  await visitor.button(`Mode: ${name}`).waitFor();
}

test("in Ask, an action waits for a yes, across a reload too, and a no runs nothing", async () => {
  await using visitor = await studio.visit("/devices/browser-1");
  await chooseMode(visitor, "Ask");
  await visitor.say(`open ${site.at("/declined")}`);
  await visitor.button("Decline").click();
  await visitor.sees("Declined", visitor.call("Open page"));

  await visitor.say(`open ${site.at("/ignored")}`);
  await visitor.sees(/Open the address .*ignored/);
  await visitor.say(`open ${site.at("/approved")}`);
  await visitor.sees(/Open the address .*approved/);
  assert.equal(await visitor.page.getByRole("form", { name: "Approval" }).count(), 1);
  await visitor.inspect("light-card");

  await visitor.page.reload();
  await visitor.button("Mode: Ask").waitFor();
  assert.deepEqual(studio.visits, []);
  await visitor.button("Approve").click();
  await visitor.sees("Landed", visitor.call("Open page").last());
  assert.deepEqual(studio.visits, ["/approved"]);
});

test("in Manual, nothing acts", async () => {
  await using visitor = await studio.visit("/devices/browser-1");
  await chooseMode(visitor, "Manual");
  await visitor.say(`open ${site.at("/manual")}`);
  await visitor.sees("Not done", visitor.call("Open page"));
  assert.ok(!studio.visits.includes("/manual"));
});

test("one card covers several devices, and one yes runs every call", async () => {
  await using visitor = await studio.visit();
  const onPhone = { deviceId: phone.id, url: "https://example.com/" };
  await model.willAnswer(calls("open_page", { deviceId: "browser-1", url: site.at("/both") }, onPhone), {
    text: "Both are open.",
  });
  await visitor.say("open it everywhere");
  await visitor.sees(phone.id, visitor.page.getByRole("form", { name: "Approval" }).getByRole("list"));
  await visitor.inspect("several-card");
  await visitor.button("Approve all").click();
  await visitor.sees("Both are open.");
  assert.ok(studio.visits.includes("/both"));
  assert.deepEqual((await phone.record()).urls, [onPhone.url]);
});

test("a plan can be edited, a bad edit keeps the card, and the run gets the good one", async () => {
  await using visitor = await studio.visit(`/devices/${phone.id}`, NARROW);
  const { page } = visitor;
  visitor.expectError(/400.*\/v1\/copilot/);
  await model.willAnswer(calls("start_run", { goal: "Tidy up", maxSteps: 9 }));
  await visitor.say("tidy the phone");
  await page.getByLabel("Step limit").waitFor();
  await visitor.inspect("plan-card-narrow");
  await page.getByLabel("Goal").fill("Only look around");
  await page.getByLabel("Step limit").fill("999999");
  await visitor.button("Approve").click();
  await visitor.sees("maxSteps", page.getByRole("alert"));

  await page.getByLabel("Step limit").fill("3");
  await page.getByLabel("Time limit").fill("1.5");
  await visitor.button("Approve").click();
  await visitor.sees("Only look around", visitor.call("Start run"));
  await eventually("the run is listed", async () => (await studio.tool("list_runs")).includes("Only look"));
  const run = JSON.parse((await studio.tool("list_runs")).split("\n")[1] ?? "");
  assert.deepEqual([run.goal, run.maxSteps, run.deadlineMs], ["Only look around", 3, 90_000]);
});
