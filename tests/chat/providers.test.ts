// Each provider's wire format and errors, as the scripted model plays them on a loopback port.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { freePort } from "../support/service.ts";
import { serveSite } from "../support/site.ts";
import { type Chat, type Json, type Person, said } from "./client.ts";
import { type Answer, call, calls, Stage, until } from "./stage.ts";

const [UNFUNDED, THROTTLED, DOWN, REFUSED] = [
  "copilot_unfunded",
  "rate_limited",
  "model_unavailable",
  "model_refused",
];
const http = (status: number, error: unknown, headers = {}): Answer => ({ status, body: { error }, headers });
const inStream = (lastFrame: unknown): Answer => ({ text: "Half ", lastFrame });

interface Provider {
  variable: string;
  path: string;
  /** What it must be sent back of its reasoning. */
  thought?: RegExp;
  failures: [string, Answer][];
  overflow?: Answer;
}

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    variable: "ANTHROPIC_API_KEY",
    path: "/v1/messages",
    thought: /"thinking":"Let me see.","signature":"signed-reasoning"[\s\S]*"cache_control"/,
    failures: [
      [
        UNFUNDED,
        http(400, {
          type: "invalid_request_error",
          message: "Your credit balance is too low to access the API.",
        }),
      ],
      [
        UNFUNDED,
        http(400, {
          type: "invalid_request_error",
          message: "You have reached your specified API usage limits.",
        }),
      ],
      [UNFUNDED, http(402, { type: "billing_error" })],
      [
        UNFUNDED,
        http(429, { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }),
      ],
      [THROTTLED, http(429, { type: "rate_limit_error" }, { "retry-after": "5" })],
      [DOWN, http(529, { type: "overloaded_error", message: "Overloaded" })],
      [DOWN, inStream({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } })],
      [REFUSED, { ending: "refusal" }],
    ],
    overflow: http(400, { type: "invalid_request_error", message: "prompt is too long: 210000 tokens" }),
  },
  openai: {
    variable: "OPENAI_API_KEY",
    path: "/v1/responses",
    thought: /"encrypted_content":"signed-reasoning"/,
    failures: [
      [UNFUNDED, http(429, { type: "insufficient_quota", code: "credit_balance_exhausted" })],
      [UNFUNDED, http(429, { code: "project_spend_limit_exceeded" })],
      [UNFUNDED, inStream({ type: "error", error: { type: "insufficient_quota" } })],
      [
        UNFUNDED,
        inStream({
          type: "response.failed",
          response: {
            id: "r",
            status: "failed",
            model: "m",
            output: [],
            error: { code: "insufficient_quota" },
          },
        }),
      ],
      [THROTTLED, http(429, { code: "rate_limit_exceeded" })],
      [DOWN, http(503, { code: "server_is_overloaded" })],
      [DOWN, http(401, { message: "Incorrect API key provided: test-key." })],
      [REFUSED, { ending: "refusal" }],
      [REFUSED, inStream({ type: "response.refusal.delta", delta: "No." })],
    ],
    overflow: http(400, { code: "context_length_exceeded" }),
  },
  gemini: {
    variable: "GEMINI_API_KEY",
    path: "/v1/models/scripted:streamGenerateContent",
    thought: /"thoughtSignature":"signed-reasoning"/,
    failures: [
      [
        UNFUNDED,
        http(402, {
          code: 402,
          status: "RESOURCE_EXHAUSTED",
          message: "Your prepayment credits are depleted.",
        }),
      ],
      [
        UNFUNDED,
        http(429, {
          code: 429,
          status: "RESOURCE_EXHAUSTED",
          message: "Your prepayment credits are depleted.",
        }),
      ],
      [
        THROTTLED,
        http(429, {
          code: 429,
          status: "RESOURCE_EXHAUSTED",
          message: "Check your plan and billing details.",
        }),
      ],
      [DOWN, http(503, { code: 503, status: "UNAVAILABLE" })],
      [REFUSED, { ending: "refusal" }],
      [REFUSED, { lastFrame: { promptFeedback: { blockReason: "PROHIBITED_CONTENT" } } }],
    ],
    overflow: http(400, { message: "The input token count exceeds the maximum number of tokens allowed." }),
  },
  openrouter: {
    variable: "OPENROUTER_API_KEY",
    path: "/v1/chat/completions",
    thought: /"reasoning_content":"Let me see."/,
    failures: [
      [UNFUNDED, http(402, { code: 402, message: "Insufficient credits" })],
      [UNFUNDED, http(403, { code: 403, message: "Monthly budget exceeded" })],
      [THROTTLED, http(402, { code: 402, message: "Insufficient credits for now" }, { "retry-after": "3" })],
      [THROTTLED, inStream({ error: { code: 429, message: "Slow down" } })],
      [DOWN, http(502, { code: 502 })],
      [REFUSED, http(403, { code: 403, message: "Your input was flagged by moderation" })],
    ],
  },
  ollama: {
    variable: "TAPWRIGHT_MODEL_KEY",
    path: "/v1/api/chat",
    failures: [
      [DOWN, http(404, "model 'scripted' not found")],
      [DOWN, inStream({ error: "the runner has stopped" })],
    ],
  },
  compatible: {
    variable: "TAPWRIGHT_MODEL_KEY",
    path: "/v1/chat/completions",
    failures: [
      [REFUSED, { ending: "refusal" }],
      [REFUSED, inStream({ choices: [{ index: 0, delta: { refusal: "No." } }] })],
      [DOWN, {}],
    ],
    overflow: http(400, { code: 400, type: "exceed_context_size_error" }),
  },
};

let stage: Stage;
let ann: Person;

/** The code of a turn that must fail. */
async function failure(chat: Chat): Promise<string> {
  assert.equal(await chat.say("Hi"), "error");
  const { type, code, errorText } = chat.chunks.at(-1);
  assert.deepEqual([type, chat.reply.metadata.error], ["error", { code, message: errorText }]);
  assert.doesNotMatch(errorText, /test-key|\n/);
  return code;
}

before(async () => {
  stage = await Stage.start(1);
  await stage.serve();
  ann = await stage.person();
});
after(() => stage[Symbol.dispose]());

for (const [name, { variable, path, thought, failures, overflow }] of Object.entries(PROVIDERS)) {
  test(`${name}: reasoning, calls, pictures, usage and every failure`, async () => {
    await stage.serve([...stage.model(`${name}/scripted`), "--model-vision", "true"], {
      [variable]: "test-key",
    });
    const used = async (): Promise<number> => (await ann.get("/v1/allowance")).usedTokens;
    const [chat, usedBefore] = [ann.chat(), await used()];
    const looks = calls(call("screenshot"), call("snapshot"));
    await stage.script({ reasoning: "Let me see.", text: "Zoë said “hi”.", ...looks }, looks, {
      text: "Seen.",
    });
    assert.equal(await chat.say("Look"), "completed");
    assert.deepEqual(
      chat.reply.parts.flatMap(({ text }: Json) => text ?? []),
      ["Let me see.", "Zoë said “hi”.", "Seen."],
    );
    assert.deepEqual(
      chat.tools.map(({ state }) => state),
      Array(4).fill("output-available"),
    );
    assert.equal((await used()) - usedBefore, 360);
    const last = (await stage.asked())[2] ?? assert.fail();
    assert.deepEqual([last.path, last.key?.replace("Bearer ", "")], [path, "test-key"]);
    assert.equal(
      last.read.entries.map(({ kind }) => kind).join(" "),
      "person model call call result result call call result result person picture",
    );
    if (thought) assert.match(JSON.stringify(last.body), thought);

    const cut: [string, Answer] = [
      DOWN,
      { text: "Half ", ...calls(call("open_app", { app: "Camera" })), ending: "cut" },
    ];
    for (const [expected, answer] of [...failures, cut]) {
      await stage.script(answer);
      assert.equal(await failure(chat), expected, JSON.stringify(answer));
    }
    await stage.script({ ...calls(call("open_app", { app: "Camera" })), ending: "length" });
    assert.equal(await chat.say("Long"), "output_limit");
    assert.deepEqual(
      (await ann.get("/v1/receipts")).receipts,
      [],
      "a call from an unfinished answer never runs",
    );
    if (overflow) {
      await stage.script(overflow, { text: "Shorter." }, overflow, overflow);
      assert.equal(await chat.say("Too much"), "completed");
      const [first, ...later] = (await stage.asked()).map(({ body }) => JSON.stringify(body).length);
      assert.ok((later.at(-1) ?? 0) < (first ?? 0));
      assert.equal(await failure(chat), "internal");
    }
  });
}

test("a silent model is given up on, a slow one is not, and one without vision gets no picture", async () => {
  await stage.serve([...stage.model(), "--model-timeout-ms", "2000"]);
  const chat = ann.chat();
  await stage.script(
    calls(call("screenshot")),
    { text: "Half ", ending: "silence" },
    { text: "a b c d e f", pauseMs: 300 },
  );
  assert.equal(await failure(chat), DOWN);
  assert.match(`${chat.error}`, /silent for 2000 ms/);
  await chat.regenerate();
  assert.deepEqual(
    chat.reply.parts.flatMap(({ text, state }: Json) => text ?? state ?? []),
    ["output-available", "a b c d e f"],
  );
  assert.deepEqual((await chat.reopened()).reply, chat.reply);
  assert.ok((await stage.asked()).every(({ read }) => read.entries.every(({ kind }) => kind !== "picture")));
});

test("an unreachable model is one sentence with the remedy", async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  await stage.serve(["--model", "compatible/gone", "--model-url", url]);
  assert.equal(await failure(ann.chat()), DOWN);
  const { status, errors } = await stage.run(["chat", "Hi"]);
  assert.equal(status, 1);
  assert.ok(
    errors.includes(
      `could not be reached at ${url}: check that it is running and that --model-url is right.`,
    ),
    errors,
  );
});

test("running out of credit alerts the operator once, and an allowance is metered for each organisation", async () => {
  const alerts: Json[] = [];
  using hook = await serveSite(async (_, response, request) => {
    alerts.push(JSON.parse(await text(request)));
    response.end();
  });
  await stage.serve([...stage.model(), "--alert-url", hook.at("/"), "--model-token-allowance", "240"]);
  const bo = await stage.person("--org", "Other");
  const admin = await stage.person("--role", "admin");
  const chat = bo.chat();
  await stage.script(http(402, {}), http(402, {}));
  await failure(chat);
  await failure(chat);
  assert.equal(
    chat.error?.message,
    "The copilot is out of credit on our side. Your phone and / commands still work. We've been told.",
  );
  assert.match(await admin.get("/metrics"), /^tapwright_copilot_failures_total{code="copilot_unfunded"} 2$/m);
  await ann.expect(403, "GET", "/metrics");

  const percents = (): number[] =>
    chat.chunks.filter(({ data }) => data?.metered).map(({ data }) => data.percent);
  await chat.say("One");
  assert.deepEqual(percents(), [0, 50]);
  await chat.say("Two");
  assert.deepEqual(percents(), [50, 100]);
  await stage.script();
  assert.equal(await failure(chat), UNFUNDED);
  assert.deepEqual(await stage.asked(), []);
  await bo.command(200, "list_devices");
  await until("both alerts came", async () => alerts.length >= 2);
  assert.deepEqual(
    alerts.map(({ event, text }) => [event, /credit|allowance/.exec(text)?.[0]]),
    [
      [UNFUNDED, "credit"],
      [UNFUNDED, "allowance"],
    ],
  );
  const fresh = await stage.person("--org", "Third");
  assert.match(
    await fresh.expect(200, "POST", "/v1/copilot", { id: "t", messages: [said("Hi")] }),
    /"completed"/,
  );
});
