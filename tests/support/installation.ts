// One installation of Tapwright, with a data folder and ports of its own.

import { execFile } from "node:child_process";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Agent } from "./agent.ts";
import { connectOverHttp, connectOverStdio } from "./mcp.ts";
import { Scratch } from "./scratch.ts";
import { freePort, Service } from "./service.ts";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const binary = resolve(process.env.TAPWRIGHT_BIN ?? join(target, "debug/tapwright"));
const testPhone = join(dirname(binary), "test-phone");

export interface Server {
  url: string;
  service: Service;
}

/** Where the test phone's own record is read. */
export interface Phone {
  record(): Promise<{ foreground: string; urls: string[]; taps: unknown[] }>;
  /** Changes its conditions, such as `{ cutOnTouch: true }`. */
  set(conditions: object): Promise<void>;
}

export class Installation implements Disposable {
  readonly scratch = new Scratch();
  readonly #dataDir = ["--data-dir", join(this.scratch.path, "data")];
  readonly #flags: string[];
  readonly #env: Record<string, string> = {};

  private constructor(site: URL, flags: string[]) {
    this.#flags = [...this.#dataDir, "--listen", "127.0.0.1:0", "--allow-host", site.host, ...flags];
    if (process.env.TAPWRIGHT_CHROMIUM) this.#env.TAPWRIGHT_CHROMIUM = process.env.TAPWRIGHT_CHROMIUM;
  }

  /** Drives browsers alone, and lets them reach `site`. */
  static async forBrowsers(site: URL, flags: string[] = []): Promise<Installation> {
    const installation = new Installation(site, ["--tools", "browser", ...flags]);
    // Even a fault could then not reach the developer's own phones.
    Object.assign(installation.#env, {
      ANDROID_ADB_SERVER_PORT: `${await freePort()}`,
      ADB_USB: "0",
      ADB_EMU: "0",
      ADB_MDNS: "0",
    });
    return installation;
  }

  /** Drives a test phone too, through that phone's own adb server. */
  static async withPhone(site: URL, flags: string[] = []): Promise<Installation & { phone: Phone }> {
    const installation = new Installation(site, flags);
    const phones = new Service(installation.scratch, [testPhone], {});
    const { env, url } = JSON.parse(await phones.printed(/^{.*/));
    Object.assign(installation.#env, env);
    const record = async () => (await fetch(new URL("/phones/0", url))).json();
    const set = async (conditions: object) => {
      const request = { method: "POST", headers: { "content-type": "application/json" } };
      const answer = await fetch(new URL("/phones/0", url), { ...request, body: JSON.stringify(conditions) });
      if (!answer.ok) throw new Error(await answer.text());
    };
    return Object.assign(installation, { phone: { record, set } });
  }

  /** Runs one command of the CLI to its end, and answers with its output. */
  async run(...words: string[]): Promise<string> {
    const options = { cwd: this.scratch.path, env: { ...this.scratch.env, ...this.#env } };
    return (await promisify(execFile)(binary, [...words, ...this.#dataDir], options)).stdout.trim();
  }

  async serve(): Promise<Server> {
    const service = new Service(this.scratch, [binary, "serve", ...this.#flags], this.#env);
    return { url: await service.printed(/^Listening on (\S+)/), service };
  }

  async overStdio(): Promise<Agent> {
    return new Agent(await connectOverStdio(this.scratch, [binary, "mcp", ...this.#flags], this.#env));
  }

  async overHttp(server: Server, key: string): Promise<Agent> {
    return new Agent(await connectOverHttp(server.url, key));
  }

  [Symbol.dispose](): void {
    this.scratch[Symbol.dispose]();
  }
}
