// What a file of chat tests shares: a server with a model, a browser and the test phone, and a site to open.

import assert from "node:assert/strict";
import { after } from "node:test";
import type { ViewportSize } from "playwright-core";
import { launchChromium } from "../support/chromium.ts";
import { Installation } from "../support/installation.ts";
import { page, send, serveSite } from "../support/site.ts";
import { eventually, Model, Visitor } from "./stage.ts";

const GREEN = page(
  "Green",
  `<body style="background:#0a4;color:#fff;font-family:sans-serif"><h1>All green</h1>`,
);

export async function openStudio() {
  const visits: string[] = [];
  const held: (() => void)[] = [];
  const site = await serveSite(async ({ pathname }, response) => {
    visits.push(pathname);
    if (pathname.startsWith("/held/")) await new Promise<void>((resume) => held.push(resume));
    send(response, GREEN);
  });
  const model = await Model.start();
  const installation = await Installation.withPhone(site.url, model.flags);
  const { url } = await installation.serve();
  const browser = await launchChromium();
  after(async () => {
    await browser.close();
    for (const part of [installation, model, site]) part[Symbol.dispose]();
  });

  const headers = { authorization: `Bearer ${await installation.run("key", "create")}` };
  async function rest(path: string, body?: object) {
    const post = { method: "POST", body: JSON.stringify(body) };
    const request = { ...(body && post), headers: { ...headers, "content-type": "application/json" } };
    const response = await fetch(url + path, request);
    assert.ok(response.ok, `${path} answered ${response.status}`);
    return response.json();
  }
  const findPhone = async (): Promise<{ id: string } | undefined> =>
    (await rest("/v1/devices")).devices.find(({ kind }: { kind: string }) => kind === "android");
  await eventually("the phone is found", async () => (await findPhone()) !== undefined);

  return {
    url,
    site,
    model,
    /** The path of each page that the site was asked for. */
    visits,
    /** Lets the pages under `/held/` load. */
    release(): void {
      for (const resume of held.splice(0)) resume();
    },
    phone: { ...installation.phone, id: (await findPhone())?.id ?? "" },
    newProfile: async (name: string): Promise<string> => (await rest("/v1/profiles", { name })).id,
    tool: async (name: string): Promise<string> => (await rest(`/v1/tools/${name}`, {})).output.text,

    async visit(path = "/", viewport?: ViewportSize): Promise<Visitor> {
      const visitor = await Visitor.signedIn(browser, installation, viewport);
      await visitor.composer.waitFor();
      if (path !== "/") await visitor.page.goto(url + path);
      return visitor;
    },

    /** A whole turn, taken as the visitor and behind the console's back. */
    async turn(visitor: Visitor, thread: string, text: string): Promise<void> {
      const messages = [{ id: crypto.randomUUID(), role: "user", parts: [{ type: "text", text }] }];
      const response = await visitor.page.request.post(`${url}/v1/copilot`, {
        data: { id: thread, messages },
      });
      assert.match(await response.text(), /"type":"finish"/);
    },
  };
}
