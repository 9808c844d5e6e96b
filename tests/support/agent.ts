// Tapwright's tools, called through an MCP client.

import type { CallToolResult, Client } from "@modelcontextprotocol/client";
import { textOf } from "./mcp.ts";

export type Effect = "none" | "possible" | "confirmed" | "partial";
export type Input = Record<string, unknown>;

export interface Answer {
  header: { effect?: Effect; code?: string; message?: string; handle?: string; receipt?: string };
  /** What follows the header. */
  text: string;
  result: CallToolResult;
}

export interface Receipt {
  id: string;
  tool: string;
  effect: Effect;
}

export class Agent implements AsyncDisposable {
  #handle?: string;

  constructor(readonly client: Client) {}

  /** Calls a tool, on the leased device if there is one. A fault is an answer like any other. */
  async attempt(name: string, input: Input = {}): Promise<Answer> {
    const result = await this.client.callTool({ name, arguments: { handle: this.#handle, ...input } });
    const whole = textOf(result);
    const [header = ""] = whole.split("\n", 1);
    return { header: JSON.parse(header), text: whole.slice(header.length + 1), result };
  }

  async call(name: string, input: Input = {}): Promise<Answer> {
    const answer = await this.attempt(name, input);
    if (answer.result.isError) throw new Error(`${name} ${JSON.stringify(input)}: ${textOf(answer.result)}`);
    return answer;
  }

  async acquire(input: Input): Promise<Answer> {
    const answer = await this.call("acquire_device", { handle: undefined, ...input });
    this.#handle = answer.header.handle;
    return answer;
  }

  /** The newest receipts. */
  async receipts(): Promise<Receipt[]> {
    const { text } = await this.call("list_receipts", { handle: undefined });
    return text.split("\n").flatMap((line) => (line.startsWith("{") ? [JSON.parse(line)] : []));
  }

  async release(): Promise<void> {
    await this.call("release_device");
    this.#handle = undefined;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.client.close();
  }
}
