// A server of its own for each test file, and what its owner can ask of it without a browser.

import assert from "node:assert/strict";
import type { Input } from "../support/agent.ts";
import { Installation } from "../support/installation.ts";
import { page, type Site, send, serveSite } from "../support/site.ts";
import type { Tokens } from "./sdks/sdk.ts";

export interface Grant {
  id: string;
  clientName: string;
}

export class Stage implements Disposable {
  private constructor(
    readonly installation: Installation,
    readonly url: string,
    /** The only site that its browsers may open. */
    readonly site: Site,
    /** The paths that the site has been asked for. */
    readonly visits: string[],
    private readonly ownerToken: string,
  ) {}

  static async open(flags: string[] = []): Promise<Stage> {
    const visits: string[] = [];
    const site = await serveSite(({ pathname }, response) => {
      visits.push(pathname);
      send(response, page("Welcome", `<h1>Welcome to ${pathname}</h1>`));
    });
    const installation = await Installation.forBrowsers(site.url, flags);
    const { url } = await installation.serve();
    const signedIn = await fetch(await installation.run("login-link"), { redirect: "manual" });
    const token = /=([^;]+)/.exec(signedIn.headers.get("set-cookie") ?? "")?.[1];
    assert.ok(token, "The sign-in link set no cookie");
    return new Stage(installation, url, site, visits, token);
  }

  at(path: string): string {
    return new URL(path, this.url).href;
  }

  /** All that a client is told. */
  get endpoint(): string {
    return this.at("/api/mcp");
  }

  /** A REST call as the owner, which must succeed. */
  async rest<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(this.at(path), {
      method,
      headers: { authorization: `Bearer ${this.ownerToken}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Registers a client by hand, and answers with its id. */
  async register(clientName: string, redirectUri: string): Promise<string> {
    const metadata = { client_name: clientName, redirect_uris: [redirectUri] };
    return (await this.rest<{ client_id: string }>("POST", "/api/mcp/oauth/register", metadata)).client_id;
  }

  invite(email: string, role: string): Promise<{ person: { id: string }; link: string }> {
    return this.rest("POST", "/v1/people", { email, role });
  }

  async grantsOf(clientName: string): Promise<Grant[]> {
    const { grants } = await this.rest<{ grants: Grant[] }>("GET", "/v1/grants");
    return grants.filter((grant) => grant.clientName === clientName);
  }

  /** The HTTP status of one tool call, with no client in between that could refresh or retry. */
  async statusOf(bearer: string, name = "list_devices", input: Input = {}): Promise<number> {
    const response = await fetch(this.endpoint, {
      method: "POST",
      headers: { authorization: `Bearer ${bearer}`, "content-type": "application/json" },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name, arguments: input },
      }),
    });
    assert.equal((await response.text()).includes("browser-1"), response.ok);
    return response.status;
  }

  /** The OAuth error that a refresh with this token gets, if any. */
  async refreshError({ clientId, refresh }: Tokens): Promise<string | undefined> {
    const body = new URLSearchParams({
      grant_type: "refresh_token",
      client_id: clientId,
      refresh_token: refresh,
    });
    return (await (await fetch(this.at("/api/mcp/oauth/token"), { method: "POST", body })).json()).error;
  }

  [Symbol.dispose](): void {
    this.installation[Symbol.dispose]();
    this.site[Symbol.dispose]();
  }
}
