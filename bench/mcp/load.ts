// Calls list_devices through wrk, which leaves more of the machine to the server than a client in Node would.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { textOf } from "../../tests/support/mcp.ts";

export const CONNECTIONS = 32;
const REVISION = "2025-11-25";
/** Far apart for each round, since calls of the last one may still be under way. */
const IDS_PER_ROUND = 100_000_000;
const script = fileURLToPath(new URL("load.lua", import.meta.url));

export interface Round {
  perSecond: number;
  slowestPercentMs: number;
}

export class Load {
  #firstId = 0;
  #answer = "";
  readonly #headers: Record<string, string>;

  private constructor(
    private readonly endpoint: URL,
    bearer: string,
  ) {
    this.#headers = {
      host: endpoint.host,
      authorization: `Bearer ${bearer}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": REVISION,
    };
  }

  /** Shakes hands as a client does, and checks the one answer that all later ones must equal. */
  static async on(url: string, bearer: string): Promise<Load> {
    const load = new Load(new URL("/api/mcp", url), bearer);
    const params = {
      protocolVersion: REVISION,
      capabilities: {},
      clientInfo: { name: "bench", version: "1" },
    };
    const session = (await load.#post({ id: 1, method: "initialize", params })).headers.get("mcp-session-id");
    if (session) load.#headers["mcp-session-id"] = session;
    await load.#post({ method: "notifications/initialized" });

    const call = { id: "%ID%", method: "tools/call", params: { name: "list_devices", arguments: {} } };
    const answer = await (await load.#post(call)).text();
    const { result } = JSON.parse(answer);
    assert.ok(result && !result.isError && textOf(result).includes("browser-1"), answer);
    load.#answer = answer.replace('"%ID%"', "%ID%");
    return load;
  }

  async #post(message: object): Promise<Response> {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    const response = await fetch(this.endpoint, { method: "POST", headers: this.#headers, body });
    if (!response.ok) throw new Error(`${this.endpoint}: ${response.status} ${await response.text()}`);
    return response;
  }

  /** Fails on a single wrong or lost answer. */
  async run(seconds: number): Promise<Round> {
    this.#firstId += IDS_PER_ROUND;
    const headers = Object.entries(this.#headers).map(([name, value]) => `${name}: ${value}`);
    const flags = [
      "--threads",
      "1",
      "--connections",
      `${CONNECTIONS}`,
      "--duration",
      `${seconds}`,
      "--timeout",
      "30",
    ];
    const words = [
      ...flags,
      "--script",
      script,
      this.endpoint.href,
      "--",
      `${this.#firstId}`,
      this.#answer,
      ...headers,
    ];
    const { stdout, stderr } = await promisify(execFile)("wrk", words);
    const found = /^result (\d+) (\d+) (\d+) (\d+) (.*)/ms.exec(stdout) ?? assert.fail(stdout + stderr);
    const [, right = 0, wrong, microseconds = 0, slowest = 0] = found.map(Number);
    assert.ok(
      right > 0 && wrong === 0,
      `${right} answers were right, and ${wrong} wrong or lost. ${found[5]}`,
    );
    return { perSecond: (right / microseconds) * 1e6, slowestPercentMs: slowest / 1000 };
  }
}
