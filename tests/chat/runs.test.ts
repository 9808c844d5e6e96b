// Plan cards, and the runs and schedules that a yes to one starts.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { type Chat, headerOf, type Json, type Person } from "./client.ts";
import { type Answer, call, calls, ONE, resultsIn, SETTINGS, Stage, until } from "./stage.ts";

let stage: Stage;
let ann: Person;
const inRun = (answer: Answer): Answer => ({ ...answer, when: "This is a run" });
const listed = async (tool: string): Promise<Json[]> =>
  [...(await ann.command(200, tool)).output.text.matchAll(/\n({.*)/g)].map(([, line]) => JSON.parse(line));
const runWith = (id: string, ...statuses: string[]): Promise<Json> =>
  until(`the run was ${statuses}`, async () =>
    (await listed("list_runs")).find(({ run, status }) => run === id && statuses.includes(status)),
  );
const ended = (id: string): Promise<Json> => runWith(id, "succeeded", "failed", "cancelled");

async function planning(tool: string, input: object, ...steps: Answer[]): Promise<Chat> {
  await stage.script(...steps.map(inRun), calls(call(tool, input)));
  const chat = ann.chat();
  await chat.say("Do it by yourself");
  return chat;
}

async function start(input: object, ...steps: Answer[]): Promise<string> {
  const chat = await planning("start_run", { goal: "Do it", ...input }, ...steps);
  await chat.answer(true);
  return headerOf(chat.tools[0]).run;
}

before(async () => {
  stage = await Stage.start(1);
  await stage.serve();
  ann = await stage.person();
});
after(() => stage[Symbol.dispose]());

test("a plan is edited, checked again, and run on the step loop", async () => {
  const steps = [calls(call("open_app", { app: "Settings" })), { text: "It is open." }];
  const chat = await planning("start_run", { goal: "Open it", maxSteps: 9, deadlineMs: 300_000 }, ...steps);
  const { kind, reason, budget, summary } = chat.card.descriptor;
  assert.deepEqual(
    [kind, reason.code, budget, summary],
    ["plan", "start_run", { maxSteps: 9, deadlineMs: 300_000 }, "Stops after 9 steps or 5 minutes."],
  );
  const refusals: [object, RegExp][] = [
    [{ maxSteps: 0, goal: 5 }, /(?=.*maxSteps: )(?=.*goal: )/],
    [{ deviceId: "browser-1" }, /"deviceId" cannot be edited/],
  ];
  for (const [input, problem] of refusals) {
    const other = await chat.reopened();
    await other.respond(true, { input });
    assert.match(
      (await ann.expect(400, "POST", "/v1/copilot", { id: chat.id, messages: other.messages })).message,
      problem,
    );
  }
  assert.deepEqual(await listed("list_runs"), []);

  await chat.answer(true, { input: { goal: "Open Settings", maxSteps: 4 } });
  const { status, outcome, goal, maxSteps, deadlineMs, deviceId } = await ended(headerOf(chat.tools[0]).run);
  assert.deepEqual(
    [status, outcome, goal, maxSteps, deadlineMs, deviceId],
    ["succeeded", "It is open.", "Open Settings", 4, 300_000, ONE],
  );
  assert.equal((await stage.phone()).foreground, SETTINGS);
  assert.equal((await ann.get("/v1/receipts?limit=1")).receipts[0].via, "run");
  const other = await stage.person();
  assert.match((await other.command(200, "list_runs")).output.text, /no runs/);
});

test("stopping at a budget, or giving up, is not success; a run keeps to its device", async () => {
  const strays = [
    calls(call("snapshot", { deviceId: "browser-1" }), call("start_run", { goal: "More" })),
    calls(call("snapshot")),
  ];
  assert.match((await runWith(await start({ maxSteps: 2 }, ...strays), "failed")).outcome, /its 2 steps/);
  assert.match(
    resultsIn((await stage.asked()).findLast(({ read }) => read.tools.includes("give_up"))).join(),
    /own device.*no tool/,
  );
  assert.match(
    (await runWith(await start({ deadlineMs: 1000 }, { ending: "silence" }), "failed")).outcome,
    /its 1000 ms/,
  );
  assert.match(
    (await runWith(await start({}, calls(call("give_up", { reason: "No signal" }))), "failed")).outcome,
    /No signal/,
  );
});

test("a run pauses where a chat would ask, and resuming shows what is agreed to", async () => {
  const steps = [
    calls(call("ask_person", { question: "Whom?" })),
    calls(call("send_sms", { to: "5550100", text: "Yo" })),
    calls(call("send_sms", { to: "5550100", text: "Hi" })),
    { text: "Sent." },
  ];
  const run = await start({}, ...steps);
  const resume = async (input: object): Promise<string> => {
    await runWith(run, "paused");
    const { approval, approvalId } = await ann.command(202, "resume_run", input, { threadId: "runs" });
    assert.deepEqual((await stage.phone()).sms, []);
    assert.equal(
      (await ann.command(200, "resume_run", input, { threadId: "runs", approvalId })).isError,
      false,
    );
    return approval.summary;
  };
  assert.match(await resume({ run, answer: "Bo, on 5550100" }), /"Whom\?"/);
  assert.match(await resume({ run, answer: "No, say Hi" }), /"Yo"/);
  await runWith(run, "paused");
  await stage.serve();
  assert.match(await resume({ run }), /Send "5550100" the text message "Hi"/);
  assert.equal((await ended(run)).outcome, "Sent.");
  assert.equal((await stage.phone()).sms.length, 1);
  assert.match(resultsIn((await stage.asked()).at(-1)).join(), /Bo, on 5550100.*said no\. No, say Hi/);
});

test("a run waits for its device, and lets it go when it is cancelled", async () => {
  const held = await ann.expect(200, "POST", "/v1/tools/acquire_device", { deviceId: ONE });
  const run = await start({}, { ending: "silence" });
  const hasBegun = async (): Promise<boolean> =>
    (await stage.asked()).some(({ read }) => read.tools.includes("give_up"));
  await runWith(run, "running");
  assert.ok(!(await hasBegun()));
  await ann.expect(200, "POST", "/v1/tools/release_device", { handle: headerOf(held).handle });
  await until("the run began", hasBegun);
  assert.equal((await (await stage.person()).command(200, "cancel_run", { run })).isError, true);
  await ann.command(200, "cancel_run", { run });
  await until("the phone was free", async () => (await ann.get(`/v1/devices/${ONE}`)).state === "free");
  assert.equal((await ended(run)).status, "cancelled");
});

test("a schedule asks in every mode that acts, and then starts its run", async () => {
  const before = (await listed("list_runs")).length;
  const chat = await planning(
    "create_schedule",
    { goal: "Check", cron: "* * * * *", timeZone: "Europe/Paris" },
    { text: "Checked." },
  );
  assert.equal(chat.card.descriptor.reason.code, "boundary");
  assert.match(chat.card.descriptor.prompt, /"Check".*"\* \* \* \* \*" in "Europe\/Paris"/);
  assert.deepEqual(await listed("list_schedules"), []);
  await chat.answer(true);
  const [{ schedule }] = await listed("list_schedules");
  const fired = await until("it fired", async () => (await listed("list_runs")).at(-before - 1));
  await ann.expect(200, "POST", "/v1/tools/delete_schedule", { schedule });
  assert.equal((await ended(fired.run)).outcome, "Checked.");
  assert.deepEqual(await listed("list_schedules"), []);
});

test("removing a person stops their run", async () => {
  const admin = await stage.person("--role", "admin");
  const slowly = { ...calls(call("open_app", { app: "Camera" })), text: "word ".repeat(2000), pauseMs: 100 };
  await start({}, slowly);
  const state = async (): Promise<string> => (await admin.get(`/v1/devices/${ONE}`)).state;
  await until("the run had the phone", async () => (await state()) === "held");
  await until("it asked its model", async () => (await stage.asked()).length === 3);
  const used = async (): Promise<number> => (await admin.get("/v1/allowance")).usedTokens;
  const before = await used();
  await admin.expect(204, "DELETE", `/v1/people/${(await ann.get("/v1/auth/me")).id}`);
  await until("it ended, and its unfinished answer was counted", async () => (await used()) > before);
  assert.deepEqual([await state(), (await stage.phone()).foreground.includes("camera")], ["free", false]);
});
