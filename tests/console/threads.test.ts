// The list of chats, and a long one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, NARROW } from "./stage.ts";
import { openStudio } from "./studio.ts";

const studio = await openStudio();

test("chats are reopened, searched, renamed and deleted, by keyboard", async () => {
  await using visitor = await studio.visit();
  const { page } = visitor;
  await studio.turn(visitor, "mugs", "Order 100% blue mugs");
  await studio.turn(visitor, "alarm", "Set an alarm");
  await page.reload();
  const chats = page.getByRole("region", { name: "Chats" });
  const lists = (...titles: string[]) =>
    eventually(
      `the list is ${titles}`,
      async () => `${await chats.getByRole("link").allTextContents()}` === `${titles}`,
    );
  await lists("Set an alarm", "Order 100% blue mugs");

  await chats.getByRole("searchbox").fill(" 100% BLUE ");
  await lists("Order 100% blue mugs");
  await chats.getByRole("link").press("Enter");
  await visitor.sees("Order 100% blue mugs", page.getByRole("log"));
  await chats.getByRole("searchbox").clear();

  await visitor.button("Options for Order 100% blue mugs").press("Enter");
  await page.getByRole("menuitem", { name: "Rename" }).press("Enter");
  await page.getByLabel("Title").waitFor();
  await visitor.inspect("rename");
  await page.keyboard.type("Mugs");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Mugs", level: 1 }).waitFor();
  await page.getByRole("button", { name: "Options for Mugs" }).and(page.locator(":focus")).waitFor();

  await page.keyboard.press("Enter");
  await page.getByRole("menuitem", { name: "Delete" }).press("Enter");
  await visitor.button("Delete").press("Enter");
  await visitor.sees("What should happen?");
  await lists("Set an alarm");
  await page.reload();
  await lists("Set an alarm");
});

test("at a phone's width the list is in a drawer, and a long chat gives its earlier messages", async () => {
  await using visitor = await studio.visit("/", NARROW);
  const { page } = visitor;
  for (let count = 1; count <= 30; count++) await studio.turn(visitor, "long", `Message ${count}.`);
  await visitor.inspect("welcome-narrow");
  await visitor.button("Menu").click();
  await page.getByRole("link", { name: "Message 1." }).waitFor();
  await visitor.inspect("drawer");
  await page.getByRole("link", { name: "Message 1." }).click();

  const mine = page.getByRole("article", { name: "You" });
  await visitor.sees("Message 30.", mine);
  const place = await mine.last().boundingBox();
  assert.ok(place && place.y > 0 && place.y < NARROW.height, "it opens at its end");
  assert.equal(await mine.count(), 25);
  await visitor.button("Show earlier messages").click();
  await visitor.sees("Message 1.", mine);
  assert.equal(await mine.count(), 30);
  assert.equal(await visitor.button("Show earlier messages").count(), 0);
});
