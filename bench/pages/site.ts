// The pages that are timed. Each carries a note that only this visit could have shown, so that an answer
// about an earlier page cannot pass.

import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import { root } from "../../tests/support/installation.ts";
import { page, type Site, send, sendFile, serveSite } from "../../tests/support/site.ts";
import { FIELDS } from "./fields.ts";

const SMALL = `<h1>Mug shop</h1>
<nav><a href="/small">Mugs</a> <a href="/small">Plates</a> <a href="/small">Contact</a></nav>
<main>
  <section><h2>Blue mug</h2><p>Stoneware, 350 ml, safe in the dishwasher.</p>
    <button id="add">Add to cart</button><p id="cart">Cart holds 0 mugs</p></section>
  <section><h2>Stock</h2><button id="check">Check stock</button><p id="stock">Stock not checked</p></section>
  <form id="order"><h2>Order</h2>
    ${FIELDS.map((label) => `<p><label>${label} <input name="${label}"></label></p>`).join("")}
    <button>Place order</button></form>
  <p id="placed">Nothing placed</p>
</main>
<script>
  let mugs = 0, checks = 0;
  add.onclick = () => (cart.textContent = "Cart holds " + ++mugs + " mugs");
  check.onclick = async () => (stock.textContent = await (await fetch("/stock?check=" + ++checks)).text());
  order.onsubmit = (event) => {
    event.preventDefault();
    placed.textContent = "Placed for " + [...new FormData(order).values()].join(", ");
  };
</script>`;

function table(count: number): string {
  const row = (n: number): string =>
    `<tr><td>Order ${n}<td>Waiting<td><a href="/orders/${n}">View ${n}</a><td><button>Ship ${n}</button>`;
  return `<h1>All orders</h1>
  <table id="orders"><thead><tr><th>Order<th>State<th>Details<th>Action<tbody>
  ${Array.from({ length: count }, (_, index) => row(index + 1)).join("\n")}</table>
  <script>
    orders.onclick = ({ target }) => {
      const cells = target.closest("tr").cells;
      if (target.matches("button")) cells[1].textContent = cells[0].textContent + " shipped";
    };
  </script>`;
}

function bundleApp(): Uint8Array {
  const entryPoints = [join(root, "bench/pages/app.tsx")];
  return buildSync({ entryPoints, bundle: true, minify: true, write: false }).outputFiles[0]
    ?.contents as Uint8Array;
}

function rustDocs(): string {
  const sysroot = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
  const folder = join(sysroot, "share/doc/rust/html");
  if (!existsSync(folder)) throw new Error("Rust's docs are missing. Run: rustup component add rust-docs");
  return folder;
}

/** With `live`, the note changes when the site says so, and the page tells the site once that is painted. */
function withNote(html: string, { searchParams }: URL): string {
  const visit = Number(searchParams.get("visit"));
  const listener = `<script>
    new EventSource("/notes?visit=${visit}").onmessage = ({ data }) => {
      document.getElementById("bench-note").textContent = data;
      requestAnimationFrame(() => setTimeout(() => fetch("/noted")));
    };
  </script>`;
  const note = `<p id="bench-note" style="position: fixed; right: 0; bottom: 0">Visit ${visit} began</p>`;
  return html.replace(/<body[^>]*>/, `$&${note}${searchParams.has("live") ? listener : ""}`);
}

export interface BenchSite extends Site {
  /** Changes the page of a live visit, with no input to its browser. */
  changeNote(visit: number, text: string): Promise<void>;
}

export async function serveBench(): Promise<BenchSite> {
  const pages: Record<string, string> = {
    "/small": page("Mug shop", SMALL),
    "/large": page("Orders", table(2000)),
    "/huge": page("Orders", table(20_000)),
    "/app": page("Order desk", '<script src="/app.js"></script>'),
  };
  const events = new EventEmitter();
  const listeners = new Map<number, ServerResponse>();
  let app: Uint8Array | undefined;
  let docs: string | undefined;

  const site = await serveSite(async (url, response) => {
    const known = pages[url.pathname];
    if (known) {
      send(response, withNote(known, url));
    } else if (url.pathname === "/stock") {
      await sleep(150);
      send(response, `Check ${url.searchParams.get("check")} found stock`);
    } else if (url.pathname === "/notes") {
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
      listeners.set(Number(url.searchParams.get("visit")), response);
      events.emit("listener");
    } else if (url.pathname === "/noted") {
      response.end(() => events.emit("noted"));
    } else if (url.pathname === "/app.js") {
      app ??= bundleApp();
      send(response, app, url.pathname);
    } else {
      docs ??= rustDocs();
      await sendFile(response, docs, url, (html) => withNote(html, url));
    }
  });

  async function changeNote(visit: number, text: string): Promise<void> {
    const signal = AbortSignal.timeout(60_000);
    while (!listeners.has(visit)) await once(events, "listener", { signal });
    listeners.get(visit)?.write(`data: ${text}\n\n`);
    await once(events, "noted", { signal });
  }
  return { ...site, changeNote };
}
