// One contestant's way through the rows: its session, the clock, and the check on each answer.

import { setTimeout as sleep } from "node:timers/promises";
import type { Contestant, Session } from "./contestants/contestant.ts";
import type { BenchSite } from "./pages/site.ts";

export interface Page {
  path: string;
  /** Text that is there once the page is ready for use. */
  landmark: string;
}

export interface Sample {
  value: number;
  /** The first answer did not show the result, so the time includes looking again. */
  wasStale?: boolean;
}

let visits = 0;

export class Lane implements AsyncDisposable {
  #session?: Session;
  #visit = 0;

  constructor(
    readonly contestant: Contestant,
    readonly site: BenchSite,
  ) {}

  get session(): Session {
    if (!this.#session) throw new Error("No page has been opened");
    return this.#session;
  }

  /** Times `act` until its caller holds an observation that shows all of `wanted`. */
  async time(act: () => Promise<string>, ...wanted: string[]): Promise<Sample> {
    // The last contestant's browser gets time to go idle, and this one starts anywhere in a frame.
    await sleep(30 + Math.random() * 17);
    const start = performance.now();
    let observation = await act();
    for (let wasStale = false; ; wasStale = true) {
      const value = performance.now() - start;
      wanted = wanted.filter((words) => !this.session.shows(observation, words));
      if (wanted.length === 0) return { value, wasStale };
      if (!this.session.lookAgain || (wasStale && value > 60_000)) {
        throw new Error(`The answer does not show "${wanted[0]}": ${observation}`);
      }
      observation = await this.session.lookAgain();
    }
  }

  /** Opens a page, first starting the server and its browser if they are not running. */
  async open({ path, landmark }: Page, { live = false } = {}): Promise<Sample> {
    const isCold = !this.#session;
    this.#visit = ++visits;
    const open = async (): Promise<string> => {
      this.#session ??= await this.contestant.start(this.site.url);
      return this.#session.open(this.site.at(`${path}?visit=${this.#visit}${live ? "&live" : ""}`));
    };
    try {
      return await this.time(open, `Visit ${this.#visit} began`, landmark);
    } finally {
      if (isCold) await this.#session?.warmUp?.();
    }
  }

  async click(role: string, name: string, result: string): Promise<Sample> {
    const ref = await this.session.locate(role, name);
    return this.time(() => this.session.click(ref), result);
  }

  changeNote(text: string): Promise<void> {
    return this.site.changeNote(this.#visit, text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.[Symbol.asyncDispose]();
  }
}
