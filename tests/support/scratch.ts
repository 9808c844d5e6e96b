// A temporary folder and the processes that were started for it. Servers and browsers detach from whoever
// starts them, so they are known by the folder's unique path in their command line.

import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Process {
  pid: number;
  parent: number;
  megabytes: number;
  command: string;
}

function runningProcesses(): Process[] {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,rss=,stat=,args="], { encoding: "utf8" });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(
    ([, pid, parent, rss, command]) => ({
      pid: Number(pid),
      parent: Number(parent),
      megabytes: Number(rss) / 1024,
      command: command ?? "",
    }),
  );
}

export const isBrowser = ({ command }: Process): boolean =>
  /--type=|--remote-debugging-|crashpad_handler/.test(command);
export const isRenderer = ({ command }: Process): boolean => command.includes("--type=renderer");
export const isMainBrowser = (found: Process): boolean =>
  found.command.includes("--remote-debugging-") && !found.command.includes("--type=");
export const megabytesOf = (processes: Process[]): number =>
  processes.reduce((sum, { megabytes }) => sum + megabytes, 0);

/** Kills a process that may have ended already. */
export function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

const open = new Set<Scratch>();
process.on("exit", () => {
  for (const scratch of open) scratch[Symbol.dispose]();
});
process.once("SIGINT", () => process.exit(130));
process.once("SIGTERM", () => process.exit(143));

export class Scratch implements Disposable {
  // Short, since the path of a socket within it may have about 100 bytes.
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), "tw-")));
  /** The command line of each process seen so far, so that a reused id is never taken for ours. */
  readonly #known = new Map<number, string>();

  constructor() {
    open.add(this);
  }

  /** An environment that keeps a program's files here, and gives it none of the user's keys or settings. */
  get env(): Record<string, string> {
    return { PATH: process.env.PATH ?? "", HOME: this.path, TMPDIR: this.path };
  }

  /** Claims a process that was started for this folder and does not name it. */
  adopt(pid: number): void {
    const found = runningProcesses().find((other) => other.pid === pid);
    if (found) this.#known.set(pid, found.command);
  }

  processes(): Process[] {
    const all = runningProcesses();
    const ours = all.filter(
      ({ pid, command }) => command.includes(this.path) || this.#known.get(pid) === command,
    );
    for (const { pid, command } of ours) {
      this.#known.set(pid, command);
      ours.push(...all.filter((other) => other.parent === pid && !ours.includes(other)));
    }
    return ours;
  }

  /** Waits for the chosen processes to end by themselves, and answers with those that did not. */
  async survivors(isChosen: (found: Process) => boolean = () => true, seconds = 30): Promise<Process[]> {
    const deadline = performance.now() + seconds * 1000;
    for (;;) {
      const left = this.processes().filter(isChosen);
      if (left.length === 0 || performance.now() > deadline) return left;
      await sleep(50);
    }
  }

  [Symbol.dispose](): void {
    for (const { pid } of this.processes()) kill(pid);
    rmSync(this.path, { recursive: true, force: true, maxRetries: 10 });
    open.delete(this);
  }
}
