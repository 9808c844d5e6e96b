// One installation of Tapwright, with a data folder and ports of its own.

import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Agent } from "./agent.ts";
import { connectOverHttp, connectOverStdio } from "./mcp.ts";
import { Scratch } from "./scratch.ts";
import { freePort, Service } from "./service.ts";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const binary = resolve(process.env.TAPWRIGHT_BIN ?? join(target, "debug/tapwright"));

export interface Server {
  url: string;
  service: Service;
}

export class Installation implements Disposable {
  readonly scratch = new Scratch();
  readonly #dataDir = ["--data-dir", join(this.scratch.path, "data")];
  readonly env: Record<string, string>;
  readonly #flags: string[];

  private constructor(flags: string[], adbPort: number) {
    this.#flags = [...this.#dataDir, "--listen", "127.0.0.1:0", ...flags];
    const { TAPWRIGHT_CHROMIUM } = process.env;
    this.env = { ANDROID_ADB_SERVER_PORT: `${adbPort}`, ...(TAPWRIGHT_CHROMIUM && { TAPWRIGHT_CHROMIUM }) };
  }

  /** Drives browsers alone, and lets them reach `site`. */
  static async forBrowsers(site: URL, flags: string[] = []): Promise<Installation> {
    return new Installation(["--tools", "browser", "--allow-host", site.host, ...flags], await freePort());
  }

  /** Drives phones too, through an adb server of its own that looks for no phone by itself. */
  static async withAdb(site: URL, flags: string[] = []): Promise<Installation> {
    const installation = new Installation(["--allow-host", site.host, ...flags], await freePort());
    const { scratch, env } = installation;
    const quiet = { ADB_EMU: "0", ADB_MDNS: "0", ADB_USB: "0", ADB_LOCAL_TRANSPORT_MAX_PORT: "0" };
    const adb = new Service(scratch, ["adb", "nodaemon", "server"], { ...env, ...quiet });
    await adb.listening(Number(env.ANDROID_ADB_SERVER_PORT));
    return installation;
  }

  /** Runs one command of the CLI to its end, and answers with its output. */
  async run(...words: string[]): Promise<string> {
    const options = { cwd: this.scratch.path, env: { ...this.scratch.env, ...this.env } };
    return (await promisify(execFile)(binary, [...words, ...this.#dataDir], options)).stdout.trim();
  }

  async serve(): Promise<Server> {
    const service = new Service(this.scratch, [binary, "serve", ...this.#flags], this.env);
    return { url: await service.printed(/^Listening on (\S+)/), service };
  }

  async overStdio(): Promise<Agent> {
    return new Agent(await connectOverStdio(this.scratch, [binary, "mcp", ...this.#flags], this.env));
  }

  async overHttp(server: Server, key: string): Promise<Agent> {
    return new Agent(await connectOverHttp(server.url, key));
  }

  [Symbol.dispose](): void {
    this.scratch[Symbol.dispose]();
  }
}
