// The official TypeScript SDKs. They run OAuth themselves, and leave storage and the browser to their host.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import * as v2 from "@modelcontextprotocol/client";
import * as v1Auth from "@modelcontextprotocol/sdk/client/auth.js";
import { Client as V1Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as V1Transport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Input } from "../../support/agent.ts";
import { textOf } from "../../support/mcp.ts";
import { page, type Site, send, serveSite } from "../../support/site.ts";
import { type Browse, type Connection, LEGACY, MODERN, type Sdk, type Tokens } from "./sdk.ts";

interface Saved {
  client?: v2.StoredOAuthClientInformation;
  tokens?: v2.StoredOAuthTokens;
  verifier?: string;
  discovery?: v2.OAuthDiscoveryState;
  /** Where the SDK has asked for the person to be sent. */
  consentUrl?: URL;
}

function providerFor(saved: Saved, clientName: string, redirectUrl: string) {
  return {
    redirectUrl,
    clientMetadata: {
      client_name: clientName,
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => randomUUID(),
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void Object.assign(saved, { client }),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void Object.assign(saved, { tokens }),
    codeVerifier: () => saved.verifier ?? "",
    saveCodeVerifier: (verifier) => void Object.assign(saved, { verifier }),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(saved, { discovery }),
    redirectToAuthorization: (consentUrl) => void Object.assign(saved, { consentUrl }),
    invalidateCredentials(scope) {
      for (const part of ["client", "tokens", "verifier", "discovery"] as const) {
        if (scope === part || scope === "all") delete saved[part];
      }
    },
  } satisfies v2.OAuthClientProvider;
}

/** One client of either major version. */
interface Library {
  /** May be called again, after a connection that ended in a request for consent. */
  connect(): Promise<void>;
  finishAuth(answer: URLSearchParams): Promise<void>;
  /** With tokens saved, this refreshes them. */
  auth(): Promise<string>;
  revision(): string | undefined;
  client: { callTool(call: { name: string; arguments: Input }): Promise<unknown>; close(): Promise<void> };
}
type MakeLibrary = (serverUrl: URL, authProvider: ReturnType<typeof providerFor>) => Library;

class Host implements Connection {
  readonly #saved: Saved = {};
  readonly #redirects = new EventEmitter();
  #callback!: Site;
  #library!: Library;

  constructor(public browse: Browse) {}

  async connect(makeLibrary: MakeLibrary, endpoint: string, clientName: string): Promise<this> {
    this.#callback = await serveSite(({ searchParams }, response) => {
      send(response, page("Done", "You can close this tab."));
      response.once("close", () => this.#redirects.emit("answer", searchParams));
    });
    const provider = providerFor(this.#saved, clientName, this.#callback.at("/callback"));
    this.#library = makeLibrary(new URL(endpoint), provider);
    try {
      await this.#withConsent(() => this.#library.connect());
    } catch (error) {
      await this[Symbol.asyncDispose]();
      throw error;
    }
    return this;
  }

  async #withConsent<T>(attempt: () => Promise<T>): Promise<T> {
    try {
      return await attempt();
    } catch (error) {
      const { consentUrl } = this.#saved;
      if (!consentUrl) throw error;
      const [[answer]] = await Promise.all([once(this.#redirects, "answer"), this.browse(consentUrl.href)]);
      assert.equal(answer.get("state"), consentUrl.searchParams.get("state"));
      assert.equal(answer.get("iss"), this.#saved.discovery?.authorizationServerMetadata?.issuer);
      if (answer.has("error")) throw new Error(`Consent was refused: ${answer}`);
      await this.#library.finishAuth(answer);
      return await attempt();
    } finally {
      delete this.#saved.consentUrl;
    }
  }

  async revision(): Promise<string> {
    return `${this.#library.revision()}`;
  }

  async call(name: string, input: Input = {}): Promise<string> {
    const attempt = () => this.#library.client.callTool({ name, arguments: input });
    const result = (await this.#withConsent(attempt)) as v2.CallToolResult;
    assert.ok(!result.isError, textOf(result));
    return textOf(result);
  }

  async tokens(): Promise<Tokens> {
    const { client, tokens } = this.#saved;
    assert.ok(client && tokens?.refresh_token, "The SDK has dropped its tokens");
    return { clientId: client.client_id, access: tokens.access_token, refresh: tokens.refresh_token };
  }

  async refresh(): Promise<void> {
    assert.equal(await this.#library.auth(), "AUTHORIZED");
  }

  /** Neither version has a call for this, so it goes to the endpoint that the SDK discovered. */
  async revoke(): Promise<void> {
    const metadata = this.#saved.discovery?.authorizationServerMetadata as v2.OAuthMetadata;
    const { clientId, access } = await this.tokens();
    const body = new URLSearchParams({ client_id: clientId, token: access });
    assert.equal((await fetch(`${metadata.revocation_endpoint}`, { method: "POST", body })).status, 200);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#library.client.close();
    this.#callback[Symbol.dispose]();
  }
}

const about = { name: "tapwright-trials", version: "1" };

const version1: MakeLibrary = (serverUrl, authProvider) => {
  const client = new V1Client(about);
  let transport: V1Transport;
  return {
    client,
    connect() {
      transport = new V1Transport(serverUrl, { authProvider });
      return client.connect(transport);
    },
    finishAuth: (answer) => transport.finishAuth(`${answer.get("code")}`),
    auth: () => v1Auth.auth(authProvider, { serverUrl }),
    revision: () => transport.protocolVersion,
  };
};

const version2 =
  (mode: v2.VersionNegotiationMode): MakeLibrary =>
  (serverUrl, authProvider) => {
    const client = new v2.Client(about, { versionNegotiation: { mode } });
    let transport: v2.StreamableHTTPClientTransport;
    return {
      client,
      connect() {
        transport = new v2.StreamableHTTPClientTransport(serverUrl, { authProvider });
        return client.connect(transport);
      },
      finishAuth: (answer) => transport.finishAuth(answer),
      auth: () => v2.auth(authProvider, { serverUrl }),
      revision: () => client.getNegotiatedProtocolVersion(),
    };
  };

const sdk = (title: string, revision: string, makeLibrary: MakeLibrary): Sdk => ({
  title,
  revision,
  connect: (endpoint, clientName, browse) => new Host(browse).connect(makeLibrary, endpoint, clientName),
});

export const typescript1 = sdk("TypeScript SDK 1.x", LEGACY, version1);
export const typescript2Legacy = sdk("TypeScript SDK 2.x, legacy", LEGACY, version2("legacy"));
export const typescript2 = sdk("TypeScript SDK 2.x, modern", MODERN, version2("auto"));
