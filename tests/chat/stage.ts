// A real server with a scripted model, a shop, and test phones behind an adb server of their own.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { binary } from "../support/installation.ts";
import { Scratch } from "../support/scratch.ts";
import { Service } from "../support/service.ts";
import { openShop, type Shop } from "../support/shop.ts";
import { type Json, Person } from "./client.ts";

export const [ONE, TWO] = ["test-phone-1", "test-phone-2"];
export const SETTINGS = "com.android.settings";

/** The fields are those of `Answer` in crates/testkit/src/model/script.rs. */
export type Answer = Record<string, unknown>;
export const call = (name: string, input: unknown = {}): Answer => ({ name, input });
export const calls = (...list: Answer[]): Answer => ({ calls: list });

/** A request that the model got. */
export interface Asked {
  path: string;
  key: string | null;
  body: Json;
  read: { instructions: string; tools: string[]; entries: { kind: string; text?: string; name?: string }[] };
  flaw: string | null;
}

export const resultsIn = (asked: Asked | undefined): string[] =>
  asked?.read.entries.filter(({ kind }) => kind === "result").map(({ text = "" }) => text) ?? [];

export async function until<T>(what: string, look: () => Promise<T | undefined | false>): Promise<T> {
  for (const deadline = performance.now() + 90_000; performance.now() < deadline; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`It never happened that ${what}.`);
}

const post = (url: string, body: unknown): Promise<Response> =>
  fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export class Stage implements Disposable {
  readonly scratch = new Scratch();
  readonly dataDir = join(this.scratch.path, "data");
  url = "";
  modelUrl = "";
  server?: Service;
  #phonesUrl = "";
  #env: Record<string, string> = {};

  private constructor(readonly shop: Shop) {}

  static async start(phones: number): Promise<Stage> {
    const stage = new Stage(await openShop());
    const start = (name: string, ...words: string[]): Service =>
      new Service(stage.scratch, [join(dirname(binary), name), ...words], {});
    const [model, adb] = [start("scripted-model"), start("test-phone", `${phones}`)];
    stage.modelUrl = await model.printed(/^Listening on (\S+)/);
    const { env, url } = JSON.parse(await adb.printed(/^{.*/));
    const chromium = process.env.TAPWRIGHT_CHROMIUM;
    stage.#env = chromium ? { ...env, TAPWRIGHT_CHROMIUM: chromium } : env;
    stage.#phonesUrl = url;
    return stage;
  }

  /** The flags that make the scripted model this provider's. */
  model(name = "compatible/scripted"): string[] {
    return ["--model", name, "--model-url", `${this.modelUrl}/v1`];
  }

  /** Starts the server, or starts it again on the same data. */
  async serve(flags: string[] = this.model(), env: Record<string, string> = {}): Promise<void> {
    await this.server?.stop();
    const own = ["--data-dir", this.dataDir, "--listen", "127.0.0.1:0", "--allow-host", this.shop.url.host];
    this.server = new Service(this.scratch, [binary, "serve", ...own, ...flags], { ...this.#env, ...env });
    this.url = await this.server.printed(/^Listening on (\S+)/);
  }

  /** Runs the CLI to its end, with `input` on its stdin. */
  run(words: string[], input = ""): Promise<{ status: number; out: string; errors: string }> {
    const options = { env: { ...this.scratch.env, ...this.#env } };
    return new Promise((resolve) => {
      const child = execFile(binary, [...words, "--data-dir", this.dataDir], options, (_, out, errors) =>
        resolve({ status: child.exitCode ?? -1, out, errors }),
      );
      child.stdin?.end(input);
    });
  }

  async person(...flags: string[]): Promise<Person> {
    const [email, password] = [`${randomUUID()}@example.com`, randomUUID()];
    const added = await this.run(["person", "add", email, "--password-stdin", ...flags], `${password}\n`);
    assert.equal(added.status, 0, added.errors);
    const { token } = await (
      await post(`${this.url}/v1/auth/login`, { email, password, bearer: true })
    ).json();
    return new Person(this, token);
  }

  async script(...answers: Answer[]): Promise<void> {
    await this.asked();
    const response = await post(`${this.modelUrl}/script`, answers);
    assert.ok(response.ok, await response.text());
  }

  /** The requests since the last script. None may be one that a provider would refuse. */
  async asked(): Promise<Asked[]> {
    const requests: Asked[] = await (await fetch(`${this.modelUrl}/requests`)).json();
    assert.deepEqual(
      requests.flatMap(({ flaw }) => flaw ?? []),
      [],
    );
    return requests;
  }

  /** A phone's own record of what has reached it. */
  async phone(index = 0): Promise<Json> {
    return (await fetch(new URL(`/phones/${index}`, this.#phonesUrl))).json();
  }

  async setPhone(conditions: Record<string, unknown>, index = 0): Promise<void> {
    assert.ok((await post(new URL(`/phones/${index}`, this.#phonesUrl).href, conditions)).ok);
  }

  [Symbol.dispose](): void {
    this.scratch[Symbol.dispose]();
    this.shop[Symbol.dispose]();
  }
}
