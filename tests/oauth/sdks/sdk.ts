// What the tests ask of each official SDK.

import type { Input } from "../../support/agent.ts";

export interface Tokens {
  clientId: string;
  access: string;
  refresh: string;
}

/** Opens an address in a person's browser, and does there what they would. */
export type Browse = (url: string) => Promise<void>;

export interface Connection extends AsyncDisposable {
  /** Takes the place of the `browse` that it connected with, should the SDK ask for consent again. */
  browse: Browse;
  revision(): Promise<string>;
  /** The text of a tool's result. A fault is a rejection. */
  call(name: string, input?: Input): Promise<string>;
  tokens(): Promise<Tokens>;
  refresh(): Promise<void>;
  revoke(): Promise<void>;
}

export interface Sdk {
  title: string;
  /** The revision of the protocol that it should come to speak. */
  revision: string;
  connect(endpoint: string, clientName: string, browse: Browse): Promise<Connection>;
}

export const LEGACY = "2025-11-25";
export const MODERN = "2026-07-28";
