// The official TypeScript server with one tool that does nothing: `peer.ts SETUP`. It checks no token, `Host`
// or `Origin`, runs on bare node:http, and is handed each body already parsed, which is its quick path.

import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

type Handle = (request: IncomingMessage, response: ServerResponse, body: unknown) => unknown;

const about = { name: "peer", version: "1" };
const listDevices = () => ({ content: [{ type: "text" as const, text: "browser-1" }] });
/** One server and transport for all requests, where the stateless recipe builds both for each. */
const oneSession = { sessionIdGenerator: randomUUID, enableJsonResponse: true };

// Each imports only its own version, so that the other takes none of its memory.
const setups: Record<string, () => Promise<Handle>> = {
  async "1.x"() {
    const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
    const { StreamableHTTPServerTransport } = await import(
      "@modelcontextprotocol/sdk/server/streamableHttp.js"
    );
    const [server, transport] = [new McpServer(about), new StreamableHTTPServerTransport(oneSession)];
    server.registerTool("list_devices", {}, listDevices);
    await server.connect(transport);
    return transport.handleRequest.bind(transport);
  },
  async "2.x"() {
    const { McpServer } = await import("@modelcontextprotocol/server");
    const { NodeStreamableHTTPServerTransport } = await import("@modelcontextprotocol/node");
    const [server, transport] = [new McpServer(about), new NodeStreamableHTTPServerTransport(oneSession)];
    server.registerTool("list_devices", {}, listDevices);
    await server.connect(transport);
    return transport.handleRequest.bind(transport);
  },
};

const handle = await setups[process.argv[2] ?? ""]?.();
if (!handle) throw new Error(`Give one of: ${Object.keys(setups)}`);

const server = createServer((request, response) => {
  let body = "";
  request.setEncoding("utf8").on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => handle(request, response, JSON.parse(body)));
});
server.listen(0, "127.0.0.1", () =>
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
