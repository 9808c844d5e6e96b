// The official conformance suite, in the scenarios that need no made-up tools.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.ts";
import { root } from "../support/installation.ts";
import { Scratch } from "../support/scratch.ts";
import { freePort, Service } from "../support/service.ts";
import { serveSite } from "../support/site.ts";
import { installed } from "./installed.ts";
import { Person } from "./person.ts";
import { LEGACY, MODERN } from "./sdks/sdk.ts";
import { Stage } from "./stage.ts";

const EITHER_ERA = ["tools-list", "prompts-list", "dns-rebinding-protection"];
const SCENARIOS = {
  [LEGACY]: [...EITHER_ERA, "server-initialize", "ping"],
  [MODERN]: [...EITHER_ERA, "http-header-validation", "server-stateless", "caching"],
};

/** The checks that do not succeed. One that starts to succeed must leave this list. */
const UNMET: Record<string, string[]> = {
  "server-stateless": [
    // These call tools that only the suite's own example server has.
    "FAILURE sep-2575-http-server-no-independent-requests-on-stream",
    "FAILURE sep-2575-missing-capability-http-400",
    "FAILURE sep-2575-server-no-log-without-loglevel",
    "FAILURE sep-2575-server-rejects-undeclared-capability",
    // We offer no subscriptions.
    "SKIPPED sep-2575-server-honors-notification-filter",
    "SKIPPED sep-2575-server-sends-prompts-list-changed-on-subscription",
    "SKIPPED sep-2575-server-sends-subscription-ack",
    "SKIPPED sep-2575-server-sends-tools-list-changed-on-subscription",
    "SKIPPED sep-2575-server-tags-subscription-id",
  ],
  // We offer no resources.
  caching: [
    "FAILURE sep-2549-resources-list-caching-hints",
    "FAILURE sep-2549-resources-templates-list-caching-hints",
    "SKIPPED sep-2549-resources-read-caching-hints",
  ],
  // Clients register; we do not fetch their metadata documents.
  authorization: ["WARNING authorization-server-metadata-cimd"],
};

const timeout = 120_000;
const suite = join(root, "node_modules/@modelcontextprotocol/conformance/dist/index.js");

const stage = await Stage.open();
const key = await stage.installation.run("key", "create");
// The suite sends no token. Its `Host` and `Origin` pass through, for the server to judge.
const withKey = await serveSite(({ pathname }, response, incoming) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${key}` };
  const outgoing = request(stage.at(pathname), { method: incoming.method, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
  );
  incoming.pipe(outgoing.on("error", (error) => response.destroy(error)));
});
after(() => {
  withKey[Symbol.dispose]();
  stage[Symbol.dispose]();
});

interface Check {
  id: string;
  status: "SUCCESS" | "FAILURE" | "WARNING" | "SKIPPED" | "INFO";
}

/** Runs the suite and reads its record, since its exit status forgives warnings and skipped checks. */
async function assertConforms(
  name: string,
  words: string[],
  meanwhile?: (run: Service) => Promise<void>,
): Promise<Check[]> {
  using scratch = new Scratch();
  const run = new Service(
    scratch,
    [installed("TRIALS_NODE_24"), suite, ...words, "--output-dir", scratch.path],
    {},
  );
  await meanwhile?.(run);
  await run.printed(/^=== .*SUMMARY|^Test Results:/);
  const checks: Check[] = readdirSync(scratch.path, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("checks.json"))
    .flatMap((path) => JSON.parse(readFileSync(join(scratch.path, path), "utf8")));
  assert.ok(
    checks.some(({ status }) => status === "SUCCESS"),
    run.lines.join("\n"),
  );
  const unmet = checks.filter(({ status }) => status !== "SUCCESS" && status !== "INFO");
  assert.deepEqual(
    unmet.map(({ id, status }) => `${status} ${id}`).sort(),
    UNMET[name] ?? [],
    JSON.stringify(unmet, null, 1),
  );
  return checks;
}

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`${scenario}, ${revision}`, { timeout }, async () => {
      await assertConforms(scenario, [
        "server",
        "--url",
        withKey.at("/api/mcp"),
        "--spec-version",
        revision,
        "--scenario",
        scenario,
      ]);
    });
  }
}

test("authorization metadata and the code grant", { timeout }, async () => {
  const port = await freePort();
  const clientId = await stage.register("Conformance", `http://127.0.0.1:${port}/callback`);
  await using browser = await launchChromium();
  await using owner = await Person.signedIn(browser, stage);
  const words = [
    "--url",
    stage.url,
    "--client-id",
    clientId,
    "--resource",
    stage.endpoint,
    "--port",
    `${port}`,
  ];
  const checks = await assertConforms("authorization", ["authorization", ...words], async (run) =>
    owner.answers("allow acting")(await run.printed(/^http\S+code_challenge\S+/)),
  );
  assert.ok(checks.some(({ id }) => id === "authorization-code-grant"));
});
