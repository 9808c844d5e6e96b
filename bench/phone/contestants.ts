// Each contestant taps a row in Settings, and then holds an observation of the page that it opened.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { Agent } from "../../tests/support/agent.ts";
import { binary, root } from "../../tests/support/installation.ts";
import { connectOverStdio, textOf } from "../../tests/support/mcp.ts";
import type { Scratch } from "../../tests/support/scratch.ts";
import { parse } from "../../tests/support/snapshot.ts";
import type { PhoneRecord, Phones } from "./phones.ts";

export interface Session {
  /** Taps the row that starts with this label, and answers with the observation. */
  tap(label: string): Promise<string>;
}

/** Goes into a page of Settings and out again, checking each answer against the phone's own record. */
export class Walk {
  #steps = 0;

  constructor(readonly session: Session) {}

  async step(): Promise<number> {
    const [label, next] = this.#steps++ % 2 ? ["Navigate up", "Display"] : ["Display", "Navigate up"];
    const start = performance.now();
    const observation = await this.session.tap(label);
    const millis = performance.now() - start;
    if (!observation.includes(`"${next}`)) throw new Error(`The observation is stale: ${observation}`);
    return millis;
  }

  check({ taps }: PhoneRecord): void {
    if (taps.length !== this.#steps)
      throw new Error(`${this.#steps} taps were made, and ${taps.length} arrived.`);
  }
}

export interface Contestant {
  title: string;
  /** `wrapper` goes before the server's command line. */
  start(scratch: Scratch, phones: Phones, wrapper: string[]): Promise<Session>;
}

/** Tapwright at its defaults, after `doctor --fix`. Receipts go to disk. */
export async function startTapwright(
  scratch: Scratch,
  phones: Phones,
  wrapper: string[] = [],
): Promise<Client> {
  const flags = ["--data-dir", join(scratch.path, "data"), "--listen", "127.0.0.1:0", "--tools", "phone"];
  execFileSync(binary, ["doctor", "--fix", ...flags], { env: { ...process.env, ...phones.env } });
  return connectOverStdio(scratch, [...wrapper, binary, "mcp", ...flags], phones.env);
}

export async function openSettings(client: Client, deviceId: string): Promise<Session> {
  const agent = new Agent(client);
  let { text } = await agent.acquire({ deviceId, app: "Settings" });
  return {
    async tap(label) {
      ({ text } = await agent.call("tap", {
        ref: parse(text).find(({ name, ref }) => ref && name.startsWith(label))?.ref,
      }));
      return text.replace(/^-.*/gm, "");
    },
  };
}

export const tapwright: Contestant = {
  title: "Tapwright",
  start: async (scratch, phones, wrapper) =>
    openSettings(await startTapwright(scratch, phones, wrapper), "test-phone-1"),
};

/**
 * mobile-mcp with its own adb driver. Its default driver goes through mobilecli, whose on-phone server the
 * test phone cannot run, so it would be timed on its slower fallback.
 */
export const mobileMcp: Contestant = {
  title: "mobile-mcp 1.0.4",
  async start(scratch, phones, wrapper) {
    const here = join(root, "bench/phone");
    const server = join(here, "node_modules/@mobilenext/mobile-mcp/lib/index.js");
    if (!existsSync(server)) execFileSync("npm", ["ci", "--ignore-scripts"], { cwd: here, stdio: "ignore" });
    const client = await connectOverStdio(scratch, [...wrapper, process.execPath, server], {
      ...phones.env,
      MOBILEMCP_LEGACY_ROBOT: "1",
      MOBILEMCP_DISABLE_TELEMETRY: "1",
      // Keeps it from looking for iPhones.
      GO_IOS_PATH: "false",
    });
    const call = async (name: string, input = {}): Promise<string> => {
      const result = await client.callTool({ name, arguments: { device: phones.address, ...input } });
      if (result.isError) throw new Error(`${name}: ${textOf(result)}`);
      return textOf(result);
    };
    await phones.post(0, "com.android.settings");
    let listed = await call("mobile_list_elements_on_screen");
    return {
      async tap(label) {
        const [, x, y] = new RegExp(`text="${label}".* at=(\\d+),(\\d+)`).exec(listed) ?? [];
        const steps = [{ name: "mobile_click_on_screen_at_coordinates", arguments: { x, y } }];
        // One call is its quickest way to act and then look.
        listed = await call("mobile_batch_commands", { steps, listElementsAtEnd: true });
        return listed;
      },
    };
  },
};
