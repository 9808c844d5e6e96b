// The official MCP client, as every test, trial and contestant uses it.

import { type CallToolResult, Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Scratch } from "./scratch.ts";

const newClient = (): Client => new Client({ name: "tapwright-trials", version: "1" });

export async function connectOverStdio(
  scratch: Scratch,
  [command = "", ...args]: string[],
  env: Record<string, string> = {},
): Promise<Client> {
  const client = newClient();
  await client.connect(
    new StdioClientTransport({
      command,
      args,
      cwd: scratch.path,
      env: { ...scratch.env, ...env },
      stderr: process.env.TRIALS_VERBOSE ? "inherit" : "ignore",
      maxBufferSize: 256 << 20,
    }),
  );
  return client;
}

export async function connectOverHttp(url: string, key: string): Promise<Client> {
  const client = newClient();
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/api/mcp", url), { requestInit }));
  return client;
}

/** The process at the other end of a stdio connection. */
export function pidOf({ transport }: Client): number {
  if (!(transport instanceof StdioClientTransport) || !transport.pid)
    throw new Error("The process has ended");
  return transport.pid;
}

export function textOf(result: CallToolResult): string {
  return result.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

export function imageOf(result: CallToolResult): Buffer {
  const image = result.content.find((part) => part.type === "image");
  if (!image) throw new Error(`The answer has no image: ${textOf(result)}`);
  return Buffer.from(image.data, "base64");
}
