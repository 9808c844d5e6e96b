// Turns in the console, from the composer to a real browser and the test phone, and back as words and pictures.

import assert from "node:assert/strict";
import { test } from "node:test";
import { calls, eventually, NARROW } from "./stage.ts";
import { openStudio } from "./studio.ts";

const studio = await openStudio();
const { model, site, phone } = studio;

test("a sentence opens a page, the screen shows it, and the thread is there after a reload", async () => {
  await using visitor = await studio.visit();
  const { page } = visitor;
  await visitor.sees("Watch it happen");
  await visitor.inspect("welcome");
  await visitor.say(`open ${site.at("/green")}`);
  await visitor.sees("Landed", visitor.call("Open page"));
  assert.ok(studio.visits.includes("/green"));
  await eventually("the screen is green", async () => (await visitor.screenColour()) === "green");

  await visitor.say("take a screenshot");
  const frame = visitor.call("Screenshot").getByRole("img");
  await eventually("the frame loads", () => frame.evaluate((it: HTMLImageElement) => it.naturalWidth > 0));
  await visitor.button("Send").waitFor();
  await visitor.inspect("turn");

  await page.reload();
  await visitor.sees("Landed", visitor.call("Open page"));
  await frame.waitFor();
  await visitor.call("Open page").getByText("Landed").click();
  await visitor.sees('heading "All green"', visitor.call("Open page"));
  await eventually("the screen is green again", async () => (await visitor.screenColour()) === "green");

  await page.setViewportSize(NARROW);
  await eventually("the narrow page shows it", async () => (await visitor.screenColour()) === "green");
  await visitor.inspect("turn-narrow");
});

test("a device's page decides where a sentence goes, and a choice is offered where nothing does", async () => {
  await using visitor = await studio.visit(`/devices/${phone.id}`);
  await model.willAnswer(calls("open_page", { url: "https://example.com/" }), { text: "It is open." });
  await visitor.say("show example.com");
  await visitor.sees("It is open.");
  assert.deepEqual((await phone.record()).urls, ["https://example.com/"]);
  await visitor.screen.waitFor();
  await visitor.inspect("phone");

  const spare = await studio.newProfile("Spare");
  await studio.newProfile("Work");
  await visitor.page.getByRole("link", { name: "New chat" }).click();
  await visitor.sees("What should happen?");
  const open = calls("open_page", { url: site.at("/chosen") });
  await model.willAnswer(open, open, { text: "Opened." });
  await visitor.say("open the page");
  await visitor.sees("Which device?");
  await visitor.inspect("device-choice");
  assert.ok(!studio.visits.includes("/chosen"));
  await visitor.button(`Spare ${spare}`).click();
  await visitor.sees("Landed", visitor.call("Open page").filter({ hasText: spare }));
});

test("Markdown is drawn, and what a page could plant in it loads nothing", async () => {
  await using visitor = await studio.visit();
  const log = visitor.page.getByRole("log");
  const text = [
    "## Two mugs\n\nThe **blue** one is `in stock`:",
    "| Mug | Price |\n|---|---|\n| Blue | 9 |\n| White | 8 |",
    `1. Open [the shop](${site.at("/shop")})\n2. Pay\n\n\`\`\`\n${"long ".repeat(60)}\n\`\`\``,
    `![leak](${site.at("/leak")}) ![ours](/icon.svg) <img src="${site.at("/leak")}"> [run](javascript:alert(1))`,
    `<script>alert(1)</script>\n\n${"w".repeat(300)}`,
  ].join("\n\n");
  await model.willAnswer({ text });
  await visitor.say("<b>list</b> the mugs");
  await log.getByRole("cell", { name: "White" }).waitFor();
  await visitor.sees("<script>alert(1)</script>", log);
  await visitor.sees("<b>list</b> the mugs", log);
  await visitor.sees(`the shop (${site.url.host})`, log);
  assert.equal(await log.locator("img, script, b").count(), 0);
  assert.deepEqual(await log.getByRole("link").allTextContents(), ["the shop"]);
  assert.ok(!studio.visits.includes("/leak"));
  await visitor.inspect("markdown");
  await visitor.page.setViewportSize(NARROW);
  await visitor.inspect("markdown-narrow");
});

test("Stop ends a turn, and the action that was under way still gets its verdict", async () => {
  await using visitor = await studio.visit("/devices/browser-1");
  await visitor.say(`open ${site.at("/held/stop")}`);
  await eventually("the page is asked for", () => studio.visits.includes("/held/stop"));
  await visitor.button("Stop").click();
  await visitor.sees("Finding out how this turn ended");
  studio.release();
  await visitor.sees("Landed", visitor.call("Open page"));
  await visitor.sees("Stopped.");
});

test("a turn goes on while the person is in another chat", async () => {
  await using visitor = await studio.visit("/devices/browser-1");
  await model.willAnswer(calls("open_page", { url: site.at("/held/away") }), {
    text: "It loaded in the end.",
  });
  await visitor.say("a slow page");
  await eventually("the page is asked for", () => studio.visits.includes("/held/away"));
  await visitor.page.getByRole("link", { name: "New chat" }).click();
  await visitor.sees("What should happen?");
  await visitor.page.getByRole("link", { name: "a slow page" }).click();
  await visitor.sees("Running", visitor.call("Open page"));
  studio.release();
  await visitor.sees("It loaded in the end.");
});

test("a model's failure is named, and trying again finishes the turn", async () => {
  await using visitor = await studio.visit();
  await model.willAnswer(
    { status: 402, body: { error: { message: "insufficient credits" } } },
    { text: "Here I am." },
  );
  await visitor.say("hello");
  await visitor.sees("No credit left");
  await visitor.page.reload();
  await visitor.sees("No credit left");
  await visitor.inspect("failure");
  await visitor.button("Try again").click();
  await visitor.sees("Here I am.");
  assert.equal(await visitor.page.getByRole("alert").count(), 0);
});

test("a message that the server never took goes back to the composer", async () => {
  await using visitor = await studio.visit();
  visitor.expectError(/(400|404|ERR_INTERNET_DISCONNECTED).*\/v1\//);
  const isInComposer = (text: string) => async () => (await visitor.composer.inputValue()) === text;
  const tooLong = "word ".repeat(4000).trim();
  await visitor.say(tooLong);
  await visitor.sees(/16,?000/, visitor.page.getByRole("alert"));
  await eventually("the long one is back", isInComposer(tooLong));

  await visitor.page.context().setOffline(true);
  await visitor.say("are you there?");
  await visitor.sees("Tapwright cannot be reached", visitor.page.getByRole("log"));
  await visitor.page.context().setOffline(false);
  await eventually("the short one is back", isInComposer("are you there?"));
});

test("a message whose reply was lost is shown as sent, so that nobody sends it twice", async () => {
  await using visitor = await studio.visit("/devices/browser-1");
  visitor.expectError(/ERR_CONNECTION_RESET.*\/v1\/copilot$/);
  await visitor.page.route("**/v1/copilot", async (route) => {
    await route.fetch();
    await route.abort("connectionreset");
  });
  await visitor.say(`open ${site.at("/unheard")}`);
  await visitor.sees("Landed", visitor.call("Open page"));
  assert.equal(await visitor.page.getByRole("alert").count(), 0);
  assert.equal(await visitor.composer.inputValue(), "");
});

test("the screen is fetched one picture at a time, and not while the page is hidden", async () => {
  await using visitor = await studio.visit();
  const { page } = visitor;
  await page.clock.install();
  const waiting: (() => Promise<void>)[] = [];
  await page.route("**/screen", (route) => void waiting.push(() => route.continue()));
  const setHidden = (hidden: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  const askedAfterAWhile = async (): Promise<number> => {
    await page.clock.runFor(10_000);
    await page.evaluate(() => fetch("/healthz").then(({ ok }) => ok));
    return waiting.length;
  };

  await page.goto(`${studio.url}/devices/${phone.id}`);
  await eventually("a picture is asked for", () => waiting.length > 0);
  assert.equal(await askedAfterAWhile(), 1);
  await setHidden(true);
  await waiting[0]?.();
  await visitor.screen.waitFor();
  assert.equal(await askedAfterAWhile(), 1);
  await setHidden(false);
  await eventually("the next is asked for", () => waiting.length === 2);
});

test("a tap that may have landed stands out, and an unplugged phone shows no old picture", async () => {
  await using visitor = await studio.visit(`/devices/${phone.id}`);
  visitor.expectError(/\/screen/);
  await visitor.screen.waitFor();
  await model.willAnswer(calls("tap", { ref: "e999999" }), calls("tap", { x: 300, y: 600 }), {
    text: "Unsure.",
  });
  await phone.set({ cutOnTouch: true });
  await visitor.say("tap it");
  await visitor.sees("Not done", visitor.call("Tap").first());
  await visitor.sees("May have landed", visitor.call("Tap").last());
  await visitor.sees("The connection to the phone broke", visitor.call("Tap").last());
  assert.equal((await phone.record()).taps.length, 1);
  await visitor.sees(/is offline$/);
  assert.equal(await visitor.screen.count(), 0);
  await visitor.inspect("possible");
});
