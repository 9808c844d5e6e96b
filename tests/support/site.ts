// A web server on a loopback port of its own.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

export type Handler = (url: URL, response: ServerResponse, request: IncomingMessage) => unknown;

export interface Site extends Disposable {
  url: URL;
  at(path: string): string;
}

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

export async function serveSite(handle: Handler): Promise<Site> {
  const server = createServer(async (request, response) => {
    // Whatever a borrowed page links to, it loads nothing from another host.
    response.setHeader("content-security-policy", "default-src 'self' data: 'unsafe-inline' 'unsafe-eval'");
    const asked = new URL(request.url ?? "/", url);
    try {
      if (asked.pathname === "/favicon.ico") response.writeHead(204).end();
      else await handle(asked, response, request);
    } catch (error) {
      response.writeHead((error as NodeJS.ErrnoException).code === "ENOENT" ? 404 : 500).end(`${error}`);
    }
  });
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  return {
    url,
    at: (path) => new URL(path, url).href,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

/** Answers with a page, or with a file of the kind that `name` ends in. */
export function send(response: ServerResponse, body: string | Uint8Array, name = "page.html"): void {
  const type = TYPES[extname(name)] ?? "application/octet-stream";
  const cache = name.endsWith(".html") ? "no-cache" : "max-age=3600";
  response.writeHead(200, { "content-type": type, "cache-control": cache }).end(body);
}

/** Answers with a file beneath `folder`. A URL's path holds no `..`, so it cannot lead out. */
export async function sendFile(
  response: ServerResponse,
  folder: string,
  { pathname }: URL,
  editPage: (html: string) => string,
): Promise<void> {
  const file = await readFile(join(folder, pathname));
  send(response, pathname.endsWith(".html") ? editPage(file.toString()) : file, pathname);
}

export const page = (title: string, body: string): string =>
  `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>${title}</title></head><body>${body}</body></html>`;
