import type { Client } from "@modelcontextprotocol/client";
import { connectOverStdio, pidOf, textOf } from "../../tests/support/mcp.ts";
import type { Scratch } from "../../tests/support/scratch.ts";

export interface Field {
  label: string;
  ref: string;
  value: string;
}

/** A running MCP server with its browser. Each action answers with the observation that its caller then holds. */
export interface Session extends AsyncDisposable {
  client: Client;
  scratch: Scratch;
  open(url: string): Promise<string>;
  snapshot(): Promise<string>;
  click(ref: string): Promise<string>;
  fillAndSubmit(fields: Field[], submit: string): Promise<string>;
  screenshot(): Promise<Buffer>;
  /** The quickest second look, after an answer that came too soon. Without it, such an answer is a failure. */
  lookAgain?(): Promise<string>;
  /** Set-up that only the warm rows need. It is not timed. */
  warmUp?(): Promise<void>;
  /** The ref of an element on the open page. It is not timed. */
  locate(role: string, name: string): Promise<string>;
  shows(observation: string, words: string): boolean;
}

export interface Contestant {
  id: string;
  title: string;
  /** Starts the server in a fresh folder. Its browser starts at the first `open`, if not before. */
  start(site: URL): Promise<Session>;
}

export const chromium = process.env.TAPWRIGHT_CHROMIUM ?? "chromium";

/** Keeps a peer's browser from calling home, as Tapwright's own flags do. */
export const browserFlags = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

/** What the three peers have in common: one snapshot holds every ref, and any text in an answer is on the page. */
export abstract class Peer implements AsyncDisposable {
  client!: Client;
  protected lastSnapshot = "";

  constructor(readonly scratch: Scratch) {}

  protected abstract readPage(): Promise<string>;
  /** Matches an element's line, with its ref as the first group. */
  protected abstract refPattern(role: string, quotedName: string): string;

  async connect(command: string[], env: Record<string, string> = {}): Promise<this> {
    this.client = await connectOverStdio(this.scratch, command, { DO_NOT_TRACK: "1", ...env });
    return this;
  }

  async warmUp(): Promise<void> {
    this.scratch.adopt(pidOf(this.client));
  }

  protected async call(name: string, input: Record<string, unknown> = {}) {
    const result = await this.client.callTool({ name, arguments: input }, { timeout: 180_000 });
    if (result.isError) throw new Error(`${name}: ${textOf(result)}`);
    return result;
  }

  async snapshot(): Promise<string> {
    this.lastSnapshot = await this.readPage();
    return this.lastSnapshot;
  }

  lookAgain(): Promise<string> {
    return this.snapshot();
  }

  async locate(role: string, name: string): Promise<string> {
    // Some peers give a name in the letter case that its style paints.
    const pattern = new RegExp(this.refPattern(role, JSON.stringify(name)), "i");
    const ref = (pattern.exec(this.lastSnapshot) ?? pattern.exec(await this.snapshot()))?.[1];
    if (!ref) throw new Error(`No ${role} "${name}" in: ${this.lastSnapshot}`);
    return ref;
  }

  shows(observation: string, words: string): boolean {
    return observation.includes(words);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // Noted first, since a browser that outlives its parent is no longer found through it.
    this.scratch.processes();
    await this.client.close();
    this.scratch[Symbol.dispose]();
  }
}
