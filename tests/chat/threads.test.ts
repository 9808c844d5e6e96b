// Threads as resources, the history that the model is shown, and commands.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { headerOf, type Json, Person, said } from "./client.ts";
import { call, calls, ONE, resultsIn, SETTINGS, Stage } from "./stage.ts";

let stage: Stage;
let ann: Person;
const LIST = "/v1/copilot/threads";
const titles = ({ threads }: Json): string[] => threads.map(({ title }: Json) => title);

before(async () => {
  stage = await Stage.start(1);
  await stage.serve();
  ann = await stage.person();
});
after(() => stage[Symbol.dispose]());

test("threads are titled, ordered by activity, searched, paged, renamed and deleted", async () => {
  const chats = [ann.chat(), ann.chat(), ann.chat()] as const;
  await chats[0].say("  Été\n 100% ");
  await chats[1].say("🙂".repeat(100));
  await chats[2].say("1000 mugs");
  await chats[0].say("More");
  const long = `${"🙂".repeat(79)}…`;
  const page = await ann.get(`${LIST}?limit=2`);
  assert.deepEqual([titles(page), page.threads[0].messageCount], [["Été 100%", "1000 mugs"], 4]);
  const last = await ann.get(`${LIST}?limit=2&before=${page.nextBefore}`);
  assert.deepEqual([titles(last), last.nextBefore], [[long], null]);
  for (const q of ["éTÉ", "100%"])
    assert.deepEqual(titles(await ann.get(`${LIST}?q=${encodeURIComponent(q)}`)), ["Été 100%"]);
  for (const path of [
    `${LIST}?limit=101`,
    `${LIST}?limit=0`,
    `${chats[0].path}?limit=201`,
    `${chats[0].path}?before=x`,
  ]) {
    await ann.expect(400, "GET", path);
  }

  const newer = await ann.get(`${chats[0].path}?limit=3`);
  assert.deepEqual([newer.nextBefore, newer.mode], [chats[0].messages[1]?.id, null]);
  const older = await ann.get(`${chats[0].path}?before=${newer.nextBefore}`);
  assert.deepEqual([older.messages.length, older.nextBefore], [1, null]);

  assert.equal((await ann.expect(200, "PATCH", chats[1].path, { title: " Smiles " })).title, "Smiles");
  for (const body of [{ title: " " }, { title: "x".repeat(81) }, { title: "x", mode: "ask" }])
    await ann.expect(400, "PATCH", chats[1].path, body);
  await ann.expect(204, "DELETE", chats[2].path);
  assert.deepEqual(titles(await ann.get(LIST)), ["Été 100%", "Smiles"]);
  await ann.expect(404, "GET", chats[2].path);
  await ann.expect(404, "POST", "/v1/copilot", { id: chats[2].id, messages: [said("Back")] });
});

test("a thread and its screenshots are private, and a key cannot chat", async () => {
  const [chat, admin] = [ann.chat(), await stage.person("--role", "admin")];
  await chat.say("take a screenshot");
  const frame = `/v1/frames/${chat.tools[0].output.frameId}`;
  for (const path of [chat.path, `${chat.path}/stream`, frame]) await admin.expect(404, "GET", path);
  await admin.expect(404, "PATCH", chat.path, { title: "Mine" });
  await admin.expect(404, "DELETE", chat.path);
  assert.deepEqual(titles(await admin.get(LIST)), []);
  await admin.chat({}, chat.id).say("The same id");
  assert.equal((await ann.get(chat.path)).messages.length, 2);

  const key = new Person(stage, (await stage.run(["key", "create"])).out.trim());
  await key.expect(403, "GET", LIST);
  await key.expect(403, "POST", "/v1/copilot", { id: "k", messages: [said("Hi")] });
  await key.command(403, "list_devices");
  await new Person(stage, "nobody").expect(401, "GET", LIST);
  await ann.expect(204, "DELETE", chat.path);
  await ann.expect(404, "GET", frame);
});

test("old screens are collapsed, and what came before them is sent unchanged", async () => {
  const open = (app: string) => calls(call("open_app", { app }));
  await stage.script(open("Settings"), open("Login"), open("Messages"), { text: "Done." });
  const chat = ann.chat();
  for (const text of ["Tour", "a", "b", "c", "d"]) await chat.say(text);
  const asked = await stage.asked();
  const collapsed = (index: number): boolean[] =>
    resultsIn(asked[index]).map((text) => text.endsWith("has been removed"));
  assert.deepEqual([2, 3, 4, 7].map(collapsed), [
    [false, false],
    [true, false, false],
    [true, false, false],
    [true, true, true],
  ]);
  for (const [earlier, later] of [
    [1, 2],
    [3, 4],
    [6, 7],
  ].map((pair) => pair.map((index) => asked[index]?.body))) {
    assert.deepEqual(later.tools, earlier.tools);
    assert.deepEqual(later.messages.slice(0, earlier.messages.length), earlier.messages);
  }
});

test("screenshots fill a page greedily, newest first", async () => {
  const chat = ann.chat();
  const shots = [call("screenshot", { deviceId: ONE }), call("screenshot", { deviceId: "browser-1" })];
  await stage.script(calls(...shots));
  await chat.say("Both");
  const sizesIn = ({ parts }: Json): number[] =>
    parts.flatMap(({ url }: Json) => (url ? Buffer.from(url.split(",")[1], "base64").length : []));
  const [phone = 0, browser = 0] = sizesIn(chat.reply);
  const [small, large] = [Math.min(phone, browser), Math.max(phone, browser)];
  assert.ok(small < large);
  if (phone > browser) shots.reverse();
  await stage.script(calls(...shots, ...shots));
  await chat.say("Small, large, small, large");

  await stage.serve([
    ...stage.model(),
    "--max-inline-page-bytes",
    `${large + 2 * small}`,
    "--max-inline-file-bytes",
    `${small}`,
  ]);
  const page = await ann.get(`${chat.path}?limit=1`);

  assert.deepEqual([sizesIn(page.messages[0]), page.omittedFiles], [[small, small, large], 1]);
  const bare = await ann.get(`${chat.path}?files=none`);
  assert.deepEqual([bare.messages.flatMap(sizesIn), bare.omittedFiles], [[], 6]);
  await stage.script(calls(...shots));
  await chat.say("Only the small one travels");
  assert.deepEqual(
    [sizesIn(chat.reply), chat.tools.map(({ output }) => typeof output.frameId)],
    [[small], ["string", "string"]],
  );
});

test("history past its budget becomes a summary, written only when the cut moves", async () => {
  const flags = [...stage.model(), "--history-budget-chars", "2000"];
  await stage.serve(flags);
  await stage.script({ when: "Write a summary", text: "They want a teal mug." });
  const chat = ann.chat();
  for (let turn = 0; turn < 13; turn++) {
    if (turn === 12) await stage.serve(flags);
    await chat.say(`Message ${turn} `.padEnd(100, "."));
  }
  const asked = await stage.asked();
  const summaries = asked.filter(({ read }) => read.tools.length === 0);
  assert.equal(summaries.length, 1);
  assert.match(summaries[0]?.read.entries[0]?.text ?? "", /Person: Message 0 /);
  const shown =
    asked
      .at(-1)
      ?.read.entries.map(({ text }) => text)
      .join("\n") ?? "";
  assert.match(shown, /^[^\n]*They want a teal mug.*\n\nMessage 6 [\s\S]*Message 12 \.+$/);
  assert.equal((await ann.get(chat.path)).messages.length, 26);

  await stage.script({ when: "Write a summary", ending: "refusal" });
  await chat.say("x".repeat(3000));
  assert.match((await stage.asked())[1]?.read.entries[0]?.text ?? "", /teal mug.*Message 6[\s\S]*x{3000}$/);
});

test("a small context shrinks the tools, the instructions and the screens", async () => {
  await stage.serve([...stage.model(), "--model-context", "4096"]);
  await stage.script();
  const chat = ann.chat();
  for (let turn = 0; turn < 4; turn++) {
    await stage.script(calls(call("open_app", { app: "Long list" })), calls(call("snapshot")), {
      text: "Rows. ".repeat(100),
    });
    await chat.say("Open the list");
  }
  const asked = (await stage.asked()).at(-1);
  assert.equal(asked?.read.tools.length, 8);
  assert.ok(
    JSON.stringify(asked?.body).length < 3 * 3072,
    "a quarter of the context stays free for the answer",
  );
});

test("commands run with no model, which chat answers 503 for", async () => {
  await stage.serve([]);
  const { message } = await ann.expect(503, "POST", "/v1/copilot", { id: "none", messages: [said("Hi")] });
  assert.match(message, /--model/);
  const opened = await ann.command(200, "open_app", { app: "Settings" });
  assert.deepEqual(
    [opened.tool, opened.isError, (await stage.phone()).foreground],
    ["open_app", false, SETTINGS],
  );
  assert.equal((await ann.get(`/v1/receipts/${headerOf(opened).receipt}`)).via, "command");
  assert.equal((await ann.command(200, "open_app", { app: "No such app" })).isError, true);
  const shot = await ann.command(200, "screenshot", undefined, { mentions: [ONE], threadId: "typed" });
  assert.match(shot.files[0].url, /^data:image\//);
  assert.match(await ann.get(`${LIST}/typed/stream`), /tool-output-available/);

  for (const tool of ["tap", "swipe", "type_text", "long_press", "start_run"]) {
    assert.match((await ann.command(400, tool, {})).message, /conversation/);
  }
  const wrong = await ann.command(
    400,
    "press_key",
    { keys: "home" },
    { context: { device: { id: "pixel-9" } } },
  );
  assert.match(wrong.message, /input: unknown argument "keys".*context\.device\.id/);
  assert.match((await ann.command(400, "resume_run", { run: "run_1" })).message, /threadId/);
  const viewer = await stage.person("--role", "viewer");
  assert.match((await viewer.command(403, "press_key", { key: "home" })).message, /mcp:write/);
  await viewer.command(200, "list_devices");
});

test("the next turn sees a command, which asks under ask and runs under manual", async () => {
  await stage.serve();
  await stage.script();
  const here = { threadId: "typed" };
  await ann.command(200, "open_app", { app: "Settings" }, here);
  await ann.chat({ mode: "ask" }, "typed").say("What now?");
  assert.match(resultsIn((await stage.asked())[0])[1] ?? "", /com\.android\.settings/);

  const { approval, approvalId } = await ann.command(202, "press_key", { key: "home" }, here);
  assert.deepEqual(
    [approval.prompt, (await stage.phone()).foreground],
    [`Press the key "home" on ${ONE}?`, SETTINGS],
  );
  await ann.command(400, "press_key", { key: "back" }, { ...here, approvalId });
  await ann.command(400, "open_app", { app: "Camera" }, { ...here, approvalId });
  await ann.command(200, "press_key", { key: "home" }, { ...here, approvalId });
  assert.match((await stage.phone()).foreground, /launcher/);
  await ann.command(404, "press_key", { key: "home" }, { ...here, approvalId });

  await ann.chat({ mode: "manual" }, "typed").say("Hands off");
  assert.equal((await ann.command(200, "open_app", { app: "Settings" }, here)).isError, false);
  assert.equal((await ann.chat({}, "typed").reopened()).messages.length, 8);
});
