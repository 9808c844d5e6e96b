// A page with one button, and the site's own record of each press.

import { setTimeout as sleep } from "node:timers/promises";
import { page, type Site, send, serveSite } from "../support/site.ts";

/** The ways in which a press reaches the site. The page has settled only once the site has replied. */
export const BUTTONS = {
  fetch: `<button onclick="fetch(location, { method: 'POST' }).then(() => (out.textContent = 'Pressed'))">Press</button>`,
  blocking: `<button onclick="const request = new XMLHttpRequest(); request.open('POST', location, false);
    request.send(); out.textContent = 'Pressed'">Press</button>`,
  form: `<form method="post"><button>Press</button></form>`,
};
export type Button = keyof typeof BUTTONS;

export interface Press {
  repliedAt?: number;
}

export interface KillSite extends Site {
  pageOf(round: number, button: Button): string;
  pressesIn(round: number): Press[];
}

export async function serveKillSite(): Promise<KillSite> {
  const presses: (Press & { round: number })[] = [];
  const site = await serveSite(async ({ searchParams }, response, { method }) => {
    if (method === "POST") {
      const press: (typeof presses)[number] = { round: Number(searchParams.get("round")) };
      presses.push(press);
      await sleep(10);
      press.repliedAt = performance.now();
      send(response, page("Done", "<p>Pressed</p>"));
    } else {
      send(
        response,
        page("Button", `${BUTTONS[searchParams.get("button") as Button]}<p id="out">Waiting</p>`),
      );
    }
  });
  return {
    ...site,
    pageOf: (round, button) => site.at(`/?round=${round}&button=${button}`),
    pressesIn: (round) => presses.filter((press) => press.round === round),
  };
}
