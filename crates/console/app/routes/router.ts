// Every page. A new one is a file in this folder and an entry in the tree.

import { createRouter } from "@tanstack/react-router";
import { FailedPage, MissingPage } from "../shell/trouble";
import { rootRoute } from "./root";
import { workspaceRoutes } from "./workspace";

export const router = createRouter({
  routeTree: rootRoute.addChildren([workspaceRoutes]),
  defaultErrorComponent: FailedPage,
  defaultNotFoundComponent: MissingPage,
  notFoundMode: "root",
  // Ids are text. The default reads values as JSON, which would make a number of the thread "1e3".
  parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
  stringifySearch: (values) => {
    const search = new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined));
    return search.size > 0 ? `?${search}` : "";
  },
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
