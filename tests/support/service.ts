import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { createInterface } from "node:readline";
import type { Scratch } from "./scratch.ts";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A program that runs until it is stopped, and what it has printed. */
export class Service {
  readonly lines: string[] = [];
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;
  readonly #output;
  #errors = "";

  constructor(scratch: Scratch, [command = "", ...args]: string[], env: Record<string, string>) {
    const child = spawn(command, args, { cwd: scratch.path, env: { ...scratch.env, ...env } });
    this.#child = child;
    this.#ended = once(child, "exit");
    this.#output = createInterface(child.stdout).on("line", (line) => this.lines.push(line));
    child.stderr.on("data", (data) => {
      this.#errors += data;
      if (process.env.TRIALS_VERBOSE) process.stderr.write(data);
    });
    scratch.adopt(this.pid);
  }

  get pid(): number {
    if (!this.#child.pid) throw new Error(`${this.#child.spawnfile} did not start. Has it been built?`);
    return this.#child.pid;
  }

  /** Waits for a line of output, and answers with the pattern's first group. */
  async printed(pattern: RegExp): Promise<string> {
    for (;;) {
      const found = this.lines.map((line) => pattern.exec(line)).find(Boolean);
      if (found) return found[1] ?? found[0];
      if (this.#child.exitCode !== null || this.#child.signalCode) {
        throw new Error(`${this.#child.spawnfile} ended before it printed ${pattern}: ${this.#errors}`);
      }
      await Promise.race([once(this.#output, "line"), this.#ended]);
    }
  }

  async stop(): Promise<void> {
    this.#child.kill("SIGINT");
    await this.#ended;
  }
}
