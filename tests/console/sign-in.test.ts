// The way in, and the console of a server that has no model and no phone.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launchChromium } from "../support/chromium.ts";
import { binary, Installation } from "../support/installation.ts";
import { openShop } from "../support/shop.ts";
import { NARROW, Visitor } from "./stage.ts";

const shop = await openShop();
const installation = await Installation.forBrowsers(shop.url);
const server = await installation.serve();
const browser = await launchChromium();
after(async () => {
  await browser.close();
  installation[Symbol.dispose]();
  shop[Symbol.dispose]();
});

const SIGNED_OUT = /401.*\/v1\//;

test("a link signs in once, and a spent one says how to get another", async () => {
  const link = await installation.run("login-link");
  await using first = await Visitor.arrive(browser, link);
  await first.sees("What should happen?");
  assert.equal(first.page.url(), `${server.url}/`);

  await using second = await Visitor.arrive(browser, link, NARROW);
  second.expectError(SIGNED_OUT);
  await second.sees("That link no longer works");
  await second.sees("tapwright login-link");
  await second.inspect("spent-link");
});

test("a password signs in to the page that was asked for, until the person signs out", async () => {
  const add = ["person", "add", "ann@example.com", "--password-stdin"];
  const { path, env } = installation.scratch;
  execFileSync(binary, [...add, "--data-dir", join(path, "data")], { env, input: "correct horse battery\n" });

  await using ann = await Visitor.arrive(browser, `${server.url}/devices/browser-1`);
  ann.expectError(SIGNED_OUT);
  await ann.page.getByLabel("Email").fill(" Ann@Example.com ");
  await ann.page.getByLabel("Password").fill("wrong");
  await ann.page.keyboard.press("Enter");
  await ann.sees("the email or the password is wrong");
  await ann.inspect("sign-in");

  await ann.page.getByLabel("Password").fill("correct horse battery");
  await ann.page.keyboard.press("Enter");
  await ann.sees("What should happen on Browser?");
  await ann.sees("ann@example.com", ann.page.getByRole("navigation"));

  await ann.button("Sign out").click();
  await ann.page.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.equal((await ann.page.request.get(`${server.url}/v1/auth/me`)).status(), 401);
});

test("a sign-in that ends while the console is open leads back to signing in", async () => {
  await using visitor = await Visitor.signedIn(browser, installation);
  visitor.expectError(SIGNED_OUT);
  await visitor.sees("What should happen?");
  await visitor.page.request.post(`${server.url}/v1/auth/logout`);
  await visitor.page.getByRole("heading", { name: "Sign in" }).waitFor();
});

test("with nothing set up, the console says how to add a model, a phone and an agent", async () => {
  await using visitor = await Visitor.signedIn(browser, installation);
  await visitor.sees("scripts/start --local-model");
  assert.ok(await visitor.composer.isDisabled());
  await visitor.sees("Nothing is open yet");
  await visitor.page.getByText("Add a phone").click();
  await visitor.sees("tapwright doctor");
  await visitor.page.locator("summary", { hasText: "Connect an agent" }).press("Enter");
  await visitor.sees(`${server.url}/api/mcp`);
  await visitor.inspect("nothing-set-up");
});

test("an address that leads nowhere says so", async () => {
  await using visitor = await Visitor.signedIn(browser, installation);
  visitor.expectError(/404.*\/v1\/copilot\/threads\/1e3/);
  for (const [path, words] of [
    ["/nowhere", "There is nothing here"],
    ["/?thread=1e3", "There is nothing here"],
    ["/devices/pixel-99", "There is no device “pixel-99”"],
  ] as const) {
    await visitor.page.goto(server.url + path);
    await visitor.sees(words);
  }
});

test("the first load is under 250 KB gzipped, and all from the server", async () => {
  await using visitor = await Visitor.signedIn(browser, installation);
  await visitor.sees("Nothing is open yet");
  const loaded = await visitor.page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => name),
  );
  let bytes = 0;
  for (const url of new Set([`${server.url}/`, ...loaded])) {
    assert.equal(new URL(url).origin, server.url);
    bytes += gzipSync(await (await visitor.page.request.get(url)).body()).length;
  }
  assert.ok(bytes > 100_000 && bytes < 250_000, `${bytes} bytes`);
});
