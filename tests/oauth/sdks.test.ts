// Each official SDK is given the server's address and nothing else. A person answers it in Chromium.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "../support/chromium.ts";
import { Person } from "./person.ts";
import { python } from "./sdks/python.ts";
import type { Browse, Connection } from "./sdks/sdk.ts";
import { typescript1, typescript2, typescript2Legacy } from "./sdks/typescript.ts";
import { Stage } from "./stage.ts";

const SDKS = [typescript1, typescript2Legacy, typescript2, python];
const SHORT_LIFE_MS = 5000;
const timeout = 120_000;

const browser = await launchChromium();
const stage = await Stage.open();
const hasty = await Stage.open(["--access-token-ttl-ms", `${SHORT_LIFE_MS}`]);
after(async () => {
  await browser.close();
  stage[Symbol.dispose]();
  hasty[Symbol.dispose]();
});

const neverAsked: Browse = () => assert.fail("The person was asked again");

async function looks(client: Connection): Promise<void> {
  assert.match(await client.call("list_devices"), /browser-1/);
}

async function opens(client: Connection, path: string): Promise<void> {
  const answer = await client.call("acquire_device", { deviceId: "browser-1", url: stage.site.at(path) });
  await client.call("release_device", { handle: JSON.parse(answer.split("\n")[0] ?? "").handle });
  assert.ok(answer.includes(`Welcome to ${path}`), answer);
}

for (const [index, sdk] of SDKS.entries()) {
  describe(sdk.title, () => {
    test("registers, gets consent, acts, refreshes, revokes and asks again", { timeout }, async () => {
      const name = `Acting ${sdk.title}`;
      await using owner = await Person.signedIn(browser, stage);
      await using client = await sdk.connect(stage.endpoint, name, owner.answers("allow acting"));
      client.browse = neverAsked;
      assert.equal(await client.revision(), sdk.revision);
      await looks(client);

      const first = await client.tokens();
      await client.refresh();
      const second = await client.tokens();
      assert.notEqual(second.access, first.access);
      assert.notEqual(second.refresh, first.refresh);
      await opens(client, `/allowed-${index}`);
      assert.equal((await stage.grantsOf(name)).length, 1);

      for (const { access } of [first, second]) assert.equal(await stage.statusOf(access), 200);
      await client.revoke();
      for (const tokens of [second, first]) {
        assert.equal(await stage.statusOf(tokens.access), 401);
        assert.equal(await stage.refreshError(tokens), "invalid_grant");
      }
      assert.deepEqual(await stage.grantsOf(name), []);

      client.browse = owner.answers("allow looking");
      await looks(client);
      assert.equal((await stage.grantsOf(name)).length, 1);
    });

    test("may look and not act when the box is left unticked", { timeout }, async () => {
      await using owner = await Person.signedIn(browser, stage);
      await using client = await sdk.connect(stage.endpoint, "Onlooker", owner.answers("allow looking"));
      const path = `/refused-${index}`;
      // An SDK that asks again gets the same answer.
      await assert.rejects(opens(client, path), /403|scope|Unauthorized/);
      const input = { deviceId: "browser-1", url: stage.site.at(path) };
      assert.equal(await stage.statusOf((await client.tokens()).access, "acquire_device", input), 403);
      assert.ok(!stage.visits.includes(path));
      await looks(client);
    });

    test("gets nothing when the person denies it", { timeout }, async () => {
      await using owner = await Person.signedIn(browser, stage);
      await assert.rejects(sdk.connect(stage.endpoint, "Unwanted", owner.answers("deny")), /access_denied/);
      assert.deepEqual(await stage.grantsOf("Unwanted"), []);
    });
  });
}

// Version 1 only refreshes after a 403, which cannot widen a grant.
for (const [index, sdk] of [typescript2, python].entries()) {
  test(`${sdk.title} asks for leave to act when it first needs it`, { timeout }, async () => {
    await using owner = await Person.signedIn(browser, stage);
    await using client = await sdk.connect(
      stage.endpoint,
      `Growing ${index}`,
      owner.answers("allow looking"),
    );
    client.browse = owner.answers("allow acting");
    await opens(client, `/widened-${index}`);
  });
}

describe("eight parallel calls just after expiry all succeed", { concurrency: true }, () => {
  for (const sdk of SDKS) {
    test(sdk.title, { timeout }, async () => {
      await using owner = await Person.signedIn(browser, hasty);
      await using client = await sdk.connect(hasty.endpoint, sdk.title, owner.answers("allow looking"));
      client.browse = neverAsked;
      // The second round shows that the first left the client with a refresh token that works.
      for (let round = 1; round <= 2; round++) {
        const { access } = await client.tokens();
        await sleep(SHORT_LIFE_MS + 50);
        assert.equal(await hasty.statusOf(access), 401);
        await Promise.all(Array.from({ length: 8 }, () => looks(client)));
      }
      assert.equal((await hasty.grantsOf(sdk.title)).length, 1);
    });
  }
});
