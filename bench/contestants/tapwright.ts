// Tapwright at its defaults: `tapwright mcp` starts the server, and receipts go to disk.

import type { Agent } from "../../tests/support/agent.ts";
import { Installation } from "../../tests/support/installation.ts";
import { imageOf } from "../../tests/support/mcp.ts";
import { refOf, shows } from "../../tests/support/snapshot.ts";
import type { Contestant, Session } from "./contestant.ts";

function session(installation: Installation, agent: Agent): Session {
  let hasLease = false;
  const act = async (tool: string, input: Record<string, unknown>): Promise<string> => {
    const { header, text } = await agent.call(tool, input);
    if (header.effect !== "confirmed") throw new Error(`${tool} answered ${JSON.stringify(header)}`);
    return text;
  };
  return {
    client: agent.client,
    scratch: installation.scratch,
    async open(url) {
      if (hasLease) return act("open_page", { url });
      hasLease = true;
      return (await agent.acquire({ deviceId: "browser-1", url })).text;
    },
    snapshot: async () => (await agent.call("snapshot")).text,
    click: (ref) => act("tap", { ref }),
    fillAndSubmit: (fields, submit) =>
      act("run_steps", {
        steps: [
          { tool: "fill_form", input: { fields: fields.map(({ ref, value }) => ({ ref, value })) } },
          { tool: "tap", input: { ref: submit } },
        ],
      }),
    screenshot: async () => imageOf((await agent.call("screenshot")).result),
    locate: async (role, name) => refOf((await agent.call("snapshot", { find: name })).text, role, name),
    shows,
    async [Symbol.asyncDispose]() {
      await agent.client.close();
      installation[Symbol.dispose]();
    },
  };
}

export const tapwright: Contestant = {
  id: "tapwright",
  title: "Tapwright",
  async start(site) {
    const installation = await Installation.forBrowsers(site);
    return session(installation, await installation.overStdio());
  },
};
