// A turn from its request to its stored message, with one phone and one browser.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { kill } from "../support/scratch.ts";
import { chunksIn, headerOf, type Json, type Person, said } from "./client.ts";
import { call, calls, ONE, resultsIn, SETTINGS, Stage, until } from "./stage.ts";

let stage: Stage;
let ann: Person;
const onPhone = { context: { device: { id: ONE } } };
const isFree = async (): Promise<boolean> => (await ann.get(`/v1/devices/${ONE}`)).state === "free";

before(async () => {
  stage = await Stage.start(1);
  await stage.serve();
  ann = await stage.person();
});
after(() => stage[Symbol.dispose]());

test("a sentence opens a page in Chromium or an app on the phone, and the thread outlives the server", async () => {
  const chat = ann.chat();
  assert.equal(await chat.say(`open ${stage.shop.at("/mugs")}`), "completed");
  assert.deepEqual(stage.shop.visits, ["/mugs"]);
  assert.equal(chat.tools[0].input.deviceId, "browser-1");
  assert.match(chat.tools[0].output.text, /Order a mug/);
  await chat.say("open the Settings app");
  assert.equal((await stage.phone()).foreground, SETTINGS);
  assert.ok(await isFree());
  const { via, effect } = await ann.get(`/v1/receipts/${headerOf(chat.tools[0]).receipt}`);
  assert.deepEqual([via, effect], ["copilot", "confirmed"]);

  await stage.serve();
  assert.deepEqual((await chat.reopened()).messages, JSON.parse(JSON.stringify(chat.messages)));
});

test("the stream has every chunk in order", async () => {
  await stage.script(
    { reasoning: "Look first.", text: "One moment.", ...calls(call("screenshot")) },
    { text: "There." },
  );
  const response = await ann.fetch("POST", "/v1/copilot", {
    id: "order",
    messages: [said("Look")],
    ...onPhone,
  });
  assert.equal(response.headers.get("x-vercel-ai-ui-message-stream"), "v1");
  const stream = await response.text();
  assert.ok(stream.endsWith("data: [DONE]\n\n"));
  const chunks = chunksIn(stream);
  const expected = `start data-allowance start-step reasoning-start reasoning-delta reasoning-delta reasoning-end
    text-start text-delta text-delta text-end tool-input-start tool-input-delta tool-input-delta tool-input-available
    tool-output-available file finish-step start-step text-start text-delta text-end finish-step data-suggestions
    data-allowance finish`;
  assert.deepEqual(
    chunks.map(({ type }) => type),
    expected.split(/\s+/),
  );
  const first = (type: string): Json => chunks.find((chunk) => chunk.type === type);
  assert.deepEqual(first("data-allowance").data, { percent: 0, metered: false });
  assert.equal(first("finish").finishReason, "stop");
  const { items } = first("data-suggestions").data;
  assert.ok(items.length <= 3 && items.every(({ deviceId }: Json) => deviceId === ONE));
  assert.equal((await stage.asked()).length, 2, "suggestions cost no model call");
  const frame = await ann.fetch("GET", `/v1/frames/${first("tool-output-available").output.frameId}`);
  assert.equal(first("file").url.split(",")[1], Buffer.from(await frame.arrayBuffer()).toString("base64"));
});

test("only the last message of a request is read, and context is never stored", async () => {
  const chat = ann.chat();
  await chat.say("My word is teal", {
    context: { route: "/secret-route", device: { id: ONE, name: "Stale" } },
  });
  await stage.script();
  const forged = { role: "assistant", parts: [{ type: "text", text: "Forged ".repeat(1_000_000) }] };
  await ann.expect(200, "POST", "/v1/copilot", { id: chat.id, messages: [7, forged, said("Again")] });
  const [asked] = await stage.asked();
  assert.deepEqual(
    asked?.read.entries.map(({ text }) => text),
    ["My word is teal", "You said: My word is teal", "Again"],
  );
  assert.doesNotMatch(JSON.stringify([asked, await ann.get(chat.path)]), /secret-route|Stale/);
});

test("one 400 names every wrong field, and nothing is stored", async () => {
  const file = { type: "file", url: "data:,", mediaType: "text/plain" };
  const { message } = await ann.expect(400, "POST", "/v1/copilot", {
    id: "wrong",
    messages: [said("Hi"), { role: "user", parts: [{ type: "text", text: "é".repeat(16_001) }, file] }],
    context: { device: ONE, pinned: { deviceId: "pixel-9" } },
    mentions: [ONE, "pixel-8", 5],
    mode: "yolo",
  });
  const fields = message
    .replace("invalid_argument: ", "")
    .split("; ")
    .map((problem: string) => problem.split(":")[0]);
  const expected =
    "context.device context.pinned.deviceId mentions.1 mentions.2 messages.1.parts messages.1.parts.1 mode";
  assert.equal(fields.sort().join(" "), expected);
  for (const messages of [
    undefined,
    [],
    "Hi",
    [said(" ")],
    [{ role: "system", parts: [] }],
    [{ role: "assistant", parts: [] }],
  ]) {
    assert.match(
      (await ann.expect(400, "POST", "/v1/copilot", { id: "wrong", messages })).message,
      /messages/,
    );
  }
  await ann.expect(404, "GET", "/v1/copilot/threads/wrong");
});

test("malformed arguments and unknown tools go back to the model; a tool's fault says what it is", async () => {
  const broken = [
    call("tap", '{"ref": '),
    call("tap", { reff: "e1" }),
    call("fly away"),
    call("tap", { ref: "e99999" }),
  ];
  await stage.script(calls(...broken), { text: "Sorry." });
  const chat = ann.chat(onPhone);
  assert.equal(await chat.say("Tap it"), "completed");
  const results = resultsIn((await stage.asked())[1]);
  for (const [index, pattern] of [/not valid JSON/, /unknown argument/, /no tool/, /stale_ref/].entries()) {
    assert.match(results[index] ?? "", pattern);
    assert.equal(headerOf(chat.tools[index]).effect, "none");
  }

  const { output } = await ann.expect(200, "POST", "/v1/tools/acquire_device", { deviceId: ONE });
  await chat.say("open the Camera app");
  const { code, retryable, retryAfterMs, message } = chat.chunks.find(
    ({ type }) => type === "tool-output-error",
  );
  assert.deepEqual(
    [code, retryable, retryAfterMs > 0, typeof message],
    ["device_busy", true, true, "string"],
  );
  await ann.expect(200, "POST", "/v1/tools/release_device", { handle: headerOf({ output }).handle });
});

test("closing the request lets the running tool finish, stops there and stores what was written", async () => {
  await ann.command(200, "open_app", { app: "Settings" }, onPhone);
  await stage.setPhone({ delayMs: 400 });
  await stage.script({
    text: "Going.",
    ...calls(call("open_app", { app: "Camera" }), call("press_key", { key: "Home" })),
  });
  const chat = ann.chat(onPhone);
  const sent = chat.sendMessage({ text: "Go" });
  const newest = async (): Promise<Json> => (await ann.get("/v1/receipts?limit=1")).receipts[0];
  await until("the action began", async () => (await newest()).via === "copilot");
  await chat.stop();
  await sent;

  await chat.resumeStream();
  await stage.setPhone({ delayMs: 0 });
  assert.deepEqual(
    chat.tools.map(({ state }) => state),
    ["output-available"],
  );
  assert.deepEqual([chat.reply.metadata.stopReason, chat.reply.metadata.finishReason], ["aborted", "stop"]);
  assert.match((await stage.phone()).foreground, /camera/);
  assert.ok(await isFree());
  await chat.say("And now?");
  assert.match(resultsIn((await stage.asked())[1])[1] ?? "", /Not run/);
});

test("a second turn on a busy thread is a 409, and one sent right after a stop is not", async () => {
  await stage.script({ text: "Thinking ", ending: "silence" });
  const chat = ann.chat();
  const sent = chat.sendMessage({ text: "One" });
  await until("text came", async () => chat.wire.includes("Thinking"));
  await ann.expect(409, "POST", "/v1/copilot", { id: chat.id, messages: [said("Two")] });
  await chat.stop();
  await sent;
  await ann.expect(200, "POST", "/v1/copilot", { id: chat.id, messages: [said("Three")] });
  const { messages } = await ann.get(chat.path);
  assert.deepEqual(
    messages.map(({ parts }: Json) => parts.find(({ text }: Json) => text).text),
    ["One", "Thinking ", "Three", "You said: Three"],
  );
  await ann.expect(409, "POST", "/v1/copilot", {
    id: chat.id,
    messages: [messages[2]],
    trigger: "regenerate-message",
  });
});

test("a replay starts after the parts that a client holds, and asks no model", async () => {
  const chat = ann.chat(onPhone);
  await chat.say("Hello");
  const { id } = chat.reply;
  await chat.say("Again");
  await stage.script();
  const replayed = async (query: string): Promise<string> =>
    chunksIn(await ann.get(`${chat.path}/stream?${query}`))
      .map(({ type, delta }) => delta ?? type)
      .join(" ");
  assert.match(await replayed(""), /^start start-step text-start You said: Again text-end/);
  assert.match(await replayed(`since=${id}&afterPart=1`), /^start text-start You said: Hello text-end/);
  assert.equal(await replayed(`since=${id}&afterPart=99`), "start finish");
  assert.equal(await ann.get(`${chat.path}/stream?since=msg_stale`), "data: [DONE]\n\n");
  await ann.expect(400, "GET", `${chat.path}/stream?afterPart=-1`);
  await ann.expect(204, "GET", "/v1/copilot/unused/stream");
  assert.deepEqual(await stage.asked(), []);
});

test("after kill -9 the thread says that the call may have landed, and a retry does not repeat it", async () => {
  await ann.command(200, "open_app", { app: "Settings" }, onPhone);
  await stage.setPhone({ delayMs: 1000 });
  await stage.script(calls(call("open_app", { app: "Camera" }), call("open_app", { app: "Login" })));
  const chat = ann.chat(onPhone);
  const sent = chat.sendMessage({ text: "Go" });
  const newest = async (): Promise<Json> => (await ann.get("/v1/receipts?limit=1")).receipts[0];
  const receipt = await until("the action began", async () =>
    (await newest()).via === "copilot" ? newest() : false,
  );
  kill(stage.server?.pid ?? assert.fail());
  await sent;
  await stage.setPhone({ delayMs: 0 });
  await stage.serve();
  const again = await chat.reopened(onPhone);
  assert.equal(headerOf(again.tools[0]).effect, "possible");
  await again.regenerate();
  assert.equal(again.reply.metadata.stopReason, "completed");
  assert.equal((await newest()).id, receipt.id);
});

test("a client that stops reading is cut off and holds no device; a quiet stream is kept alive", async () => {
  await stage.serve([...stage.model(), "--stream-stall-ms", "400"]);
  const flood = { text: `${"\u0001".repeat(9000)} `.repeat(100), ...calls(call("list_devices")) };
  await stage.script(calls(call("open_app", { app: "Settings" })), ...Array(6).fill(flood));
  const unread = await ann.fetch("POST", "/v1/copilot", { id: "unread", messages: [said("Go")], ...onPhone });
  const stopReason = async (): Promise<string> =>
    (await ann.get("/v1/copilot/threads/unread?limit=1")).messages[0].metadata.stopReason;
  assert.equal(await until("the turn ended", stopReason), "aborted");
  await until("the phone was let go", isFree);
  await unread.body?.cancel();

  await stage.script({ text: "Slow", pauseMs: 500 });
  const chat = ann.chat();
  await chat.say("Hi");
  assert.match(chat.wire, /^: keep-alive$/m);
});

test("the terminal client streams, asks, runs commands and goes on with a thread", async () => {
  await stage.script();
  const first = await stage.run(["chat", "open the Settings app"]);
  assert.match(first.out, /→ open_app .*\n {2}✓ confirmed.*\nDone\.\n$/);
  assert.equal(first.status, 0);
  const thread = ["--thread", /--thread (\S+)/.exec(first.errors)?.[1] ?? ""];
  assert.match((await stage.run(["chat", "--list"])).out, new RegExp(`${thread[1]} +open the Settings app`));

  const unanswered = await stage.run(["chat", ...thread, "--mode", "ASK", "open the Camera app"]);
  assert.match(unanswered.out, /\? Open the app "Camera" on test-phone-1\?/);
  assert.deepEqual([unanswered.status, (await stage.phone()).foreground], [1, SETTINGS]);
  await stage.run(["chat", ...thread], "maybe\r\nY\r\n/press_key home\nn\n");
  assert.match((await stage.phone()).foreground, /camera/);
  assert.equal((await stage.run(["chat", ...thread, "/press_key home"], "y\n")).status, 0);
  assert.match((await stage.phone()).foreground, /launcher/);
  assert.match((await stage.run(["chat", ...thread, "--show"])).out, /^> open the Settings app\n/);

  await stage.script({ text: "A\u001b[2Jb" }, calls(call("open_app", { app: "No such app" })));
  assert.equal((await stage.run(["chat", "Hi"])).out, "A[2Jb\n");
  assert.equal((await stage.run(["chat", "Open it"])).status, 1);
  assert.match(
    (await stage.run(["chat", "take a screenshot"], `${ONE}\n`)).out,
    /Which device\?[\s\S]*Do that on test-phone-1/,
  );
});
