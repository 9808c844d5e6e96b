// Test phones behind an adb server of their own, with no delay added.

import { dirname, join } from "node:path";
import { binary } from "../../tests/support/installation.ts";
import type { Scratch } from "../../tests/support/scratch.ts";
import { Service } from "../../tests/support/service.ts";

export interface PhoneRecord {
  taps: unknown[];
  streams: number;
}

export class Phones {
  private constructor(
    readonly env: Record<string, string>,
    /** The first phone's name for adb. */
    readonly address: string,
    readonly url: string,
  ) {}

  static async start(scratch: Scratch, count: number): Promise<Phones> {
    const service = new Service(scratch, [join(dirname(binary), "test-phone"), `${count}`], {});
    const { env, url, phones } = JSON.parse(await service.printed(/^{.*/));
    return new Phones(env, phones[0].address, url);
  }

  async record(index: number): Promise<PhoneRecord> {
    return (await fetch(`${this.url}/phones/${index}`)).json() as Promise<PhoneRecord>;
  }

  /** Opens an app, or sets conditions. */
  async post(index: number, what: string | Record<string, unknown>): Promise<void> {
    const [path, body] = typeof what === "string" ? [`/${what}`, {}] : ["", what];
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(`${this.url}/phones/${index}${path}`, init);
    if (!response.ok) throw new Error(await response.text());
  }
}
