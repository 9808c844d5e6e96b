// Kills the tab, the browser or the server around a click, and holds what Tapwright says of that click, in its
// answer and in its stored receipt, against the site's own record.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { Agent, Answer, Effect } from "../support/agent.ts";
import { count, pick, runCommand } from "../support/command.ts";
import { Installation } from "../support/installation.ts";
import { isBrowser, isMainBrowser, isRenderer, kill, type Process } from "../support/scratch.ts";
import { refOf, shows } from "../support/snapshot.ts";
import { BUTTONS, type Button, type KillSite, serveKillSite } from "./kill-site.ts";
import { type Round, summary, wrongsOf } from "./kill-verdict.ts";

const USAGE = "Usage: scripts/trial kills [--rounds 200] [--seed 1] [--victims tab,browser,server]";

const VICTIMS = {
  tab: (all: Process[]) => all.filter(isRenderer),
  browser: (all: Process[]) => all.filter(isMainBrowser),
  server: (all: Process[]) => all.filter(({ pid }) => pid === all.find(isMainBrowser)?.parent),
};
type Victim = keyof typeof VICTIMS;

/** From 0 to 1, and the same for the same words. */
const random = (...words: unknown[]): number =>
  createHash("sha256").update(`${words}`).digest().readUInt32BE() / 2 ** 32;

class Trial {
  #agent!: Agent;
  readonly #seenReceipts = new Set<string>();

  constructor(
    readonly tapwright: Installation,
    readonly site: KillSite,
  ) {}

  async connect(): Promise<void> {
    this.#agent = await this.tapwright.overStdio();
    await this.#agent.acquire({ deviceId: "browser-1" });
  }

  async disconnect(): Promise<void> {
    await this.#agent.client.close();
  }

  async #openButton(round: number, button: Button): Promise<{ ref: string; text: string }> {
    const { text } = await this.#agent.call("open_page", { url: this.site.pageOf(round, button) });
    return { ref: refOf(text, "button", "Press"), text };
  }

  /** The effect on the receipt of the tap since the last look. No receipt means that nothing was sent. */
  async #storedEffect(): Promise<Effect | undefined> {
    const fresh = (await this.#agent.receipts()).filter(
      ({ id, tool }) => tool === "tap" && !this.#seenReceipts.has(id),
    );
    assert.ok(fresh.length <= 1, `One tap left several receipts: ${JSON.stringify(fresh)}`);
    for (const { id } of fresh) this.#seenReceipts.add(id);
    return fresh[0]?.effect;
  }

  /** How long an undisturbed click takes on this machine now, which shows too that clicks still work. */
  async timeClick(round: number, button: Button): Promise<number> {
    const { ref } = await this.#openButton(-round, button);
    const start = performance.now();
    const { header, text } = await this.#agent.call("tap", { ref });
    const duration = performance.now() - start;
    assert.ok(shows(text, "Pressed"), text);
    assert.deepEqual(
      [header.effect, await this.#storedEffect(), this.site.pressesIn(-round).length],
      ["confirmed", "confirmed", 1],
    );
    return duration;
  }

  async play(number: number, victim: Victim, button: Button, delay: number): Promise<Round> {
    const { ref } = await this.#openButton(number, button);
    const { scratch } = this.tapwright;
    const before = scratch.processes();
    const doomed = VICTIMS[victim](before);
    assert.ok(doomed.length > 0, `No ${victim} is running`);
    const strike = async (): Promise<number> => {
      // Timers are too coarse for the millisecond in which input is on its way.
      for (const due = performance.now() + delay; performance.now() < due; ) await nextTurn();
      for (const { pid } of doomed) kill(pid);
      return performance.now();
    };
    const [killedAt, answer] = await Promise.all([
      strike(),
      this.#agent.attempt("tap", { ref }).catch((error): Answer | undefined => {
        if (victim === "server") return undefined;
        throw error;
      }),
    ]);

    const dead = victim === "tab" ? doomed : [...doomed, ...before.filter(isBrowser)];
    const orphans = await scratch.survivors(({ pid }) => dead.some((other) => other.pid === pid));
    if (victim === "server") {
      await this.disconnect();
      await this.connect();
    }
    const stored = await this.#storedEffect();
    const next = await this.#openButton(0, button);
    const told = `${answer?.text}\n${next.text}`;
    return { number, victim, button, delay, killedAt, answer: answer?.header, stored, orphans, told };
  }
}

await runCommand(USAGE, async () => {
  const { values } = parseArgs({
    options: {
      rounds: { type: "string", default: "200" },
      seed: { type: "string", default: "1" },
      victims: { type: "string", default: "all" },
    },
  });
  const total = count("--rounds", values.rounds);
  const victims = pick("--victims", values.victims, Object.keys(VICTIMS) as Victim[], (name) => [name]);
  const buttons = Object.keys(BUTTONS) as Button[];
  using site = await serveKillSite();
  using tapwright = await Installation.forBrowsers(site.url);
  const trial = new Trial(tapwright, site);
  await trial.connect();

  const rounds: Round[] = [];
  for (let number = 1; number <= total; number++) {
    const victim = victims[number % victims.length] as Victim;
    const button = buttons[Math.floor(number / victims.length) % buttons.length] as Button;
    // From just before the click to just after it, and most often early, while its input is on the way.
    const share = 1.4 * random(values.seed, number) ** 2 - 0.005;
    const delay = share * (await trial.timeClick(number, button));
    rounds.push(await trial.play(number, victim, button, delay));
  }
  await trial.disconnect();
  assert.deepEqual(await tapwright.scratch.survivors(), []);

  // Judged last, so that a click that landed late is counted.
  const judged = rounds.map((round) => ({ round, presses: site.pressesIn(round.number) }));
  const wrongs = judged.flatMap(({ round, presses }) =>
    wrongsOf(round, presses).map((wrong) => `- ${wrong}: ${JSON.stringify(round)}`),
  );
  console.log(
    [summary(judged), "", `${total} kills, seed ${values.seed}: ${wrongs.length} wrong.`, ...wrongs].join(
      "\n",
    ),
  );
  return wrongs.length === 0;
});
