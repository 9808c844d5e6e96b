// A shop with one form, which keeps its own record of what it was asked for.

import { text } from "node:stream/consumers";
import { page, type Site, send, serveSite } from "./site.ts";

export interface Shop extends Site {
  orders: Record<string, string>[];
  /** The path of each page that was fetched. */
  visits: string[];
}

const FORM = page(
  "Mug shop",
  `<h1>Order a mug</h1>
  <form method="post" action="/orders">
    <p><label>Name <input name="name" required></label>
    <p><label>Email <input name="email" type="email" required></label>
    <p><label>Colour <select name="colour"><option value="w">White<option value="b">Blue</select></label>
    <p><label>Deliver on <input name="date" type="date"></label>
    <p><label><input name="wrap" type="checkbox"> Gift wrap</label>
    <p><button>Place order</button>
  </form>`,
);

export async function openShop(): Promise<Shop> {
  const orders: Shop["orders"] = [];
  const visits: string[] = [];
  const site = await serveSite(async ({ pathname }, response, request) => {
    if (request.method === "POST") {
      orders.push(Object.fromEntries(new URLSearchParams(await text(request))));
      response.writeHead(303, { location: "/thanks" }).end();
    } else {
      visits.push(pathname);
      send(
        response,
        pathname === "/thanks" ? page("Thank you", `<h1>Order ${orders.length} received</h1>`) : FORM,
      );
    }
  });
  return { ...site, orders, visits };
}
