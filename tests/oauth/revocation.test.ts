// The server remembers credentials between requests. However one is revoked, the very next request must fail.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.ts";
import { Person } from "./person.ts";
import type { Tokens } from "./sdks/sdk.ts";
import { typescript2 } from "./sdks/typescript.ts";
import { Stage } from "./stage.ts";

const timeout = 120_000;

const browser = await launchChromium();
const stage = await Stage.open(["--rate-limit", "1000000"]);
after(async () => {
  await browser.close();
  stage[Symbol.dispose]();
});

/** Revokes amid calls from eight connections, any of which could put a stale credential back in memory. */
async function assertEndsAtOnce(bearers: string[], revoke: () => Promise<unknown>): Promise<void> {
  let isRevoked = false;
  const keepCalling = async (bearer: string): Promise<void> => {
    while (!isRevoked) await stage.statusOf(bearer);
    assert.equal(await stage.statusOf(bearer), 401);
  };
  const statuses = (): Promise<number[]> => Promise.all(bearers.map((bearer) => stage.statusOf(bearer)));
  assert.deepEqual(new Set(await statuses()), new Set([200]));
  const callers = Array.from({ length: 8 }, (_, index) => keepCalling(`${bearers[index % bearers.length]}`));
  try {
    await revoke();
  } finally {
    isRevoked = true;
  }
  const [next] = await Promise.all([statuses(), ...callers]);
  assert.deepEqual(new Set(next), new Set([401]));
}

async function tokensFor(clientName: string, email?: string): Promise<Tokens> {
  await using person = await Person.signedIn(browser, stage, email);
  await using client = await typescript2.connect(stage.endpoint, clientName, person.answers("allow acting"));
  return await client.tokens();
}

test("an API key that is deleted", { timeout }, async () => {
  for (let round = 0; round < 20; round++) {
    const { id, key } = await stage.rest<{ id: string; key: string }>("POST", "/v1/keys", { name: "Brief" });
    await assertEndsAtOnce([key], () => stage.rest("DELETE", `/v1/keys/${id}`));
  }
});

for (const kind of ["access", "refresh"] as const) {
  test(`a grant whose ${kind} token is revoked`, { timeout }, async () => {
    const tokens = await tokensFor("Leaving");
    const body = new URLSearchParams({ client_id: tokens.clientId, token: tokens[kind] });
    await assertEndsAtOnce([tokens.access], () =>
      fetch(stage.at("/api/mcp/oauth/revoke"), { method: "POST", body }),
    );
    assert.equal(await stage.refreshError(tokens), "invalid_grant");
  });
}

test("a client that its person disconnects, and no other", { timeout }, async () => {
  const [dropped, kept] = [await tokensFor("Dropped"), await tokensFor("Kept")];
  const [grant] = await stage.grantsOf("Dropped");
  await assertEndsAtOnce([dropped.access], () => stage.rest("DELETE", `/v1/grants/${grant?.id}`));
  assert.equal(await stage.refreshError(dropped), "invalid_grant");
  assert.equal(await stage.statusOf(kept.access), 200);
  assert.equal(await stage.refreshError(kept), undefined);
});

test("the key and the grant of a person who is removed", { timeout }, async () => {
  const email = "leaver@example.com";
  const { person } = await stage.invite(email, "member");
  const key = await stage.installation.run("key", "create", "--person", email);
  const tokens = await tokensFor("Leaver's", email);
  await assertEndsAtOnce([key, tokens.access], () => stage.rest("DELETE", `/v1/people/${person.id}`));
  assert.equal(await stage.refreshError(tokens), "invalid_grant");
});
