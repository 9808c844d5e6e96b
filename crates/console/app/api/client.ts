// The public API, typed from its OpenAPI document, and the cache of its answers.

import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

export const ME_KEY = ["me"];
const UNREACHABLE = "Tapwright cannot be reached. Check that it is still running.";

/** A request that failed, with a sentence to show. `status` is absent when nothing answered. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export const queries = new QueryClient({
  defaultOptions: {
    // The server is often on this computer, where it answers with no network at all.
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** `fetch` for every request, the chat's too: a failure is an `ApiError`, and a 401 leads to signing in. */
export async function checkedFetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(input, init).catch((error: unknown) => {
    throw error instanceof TypeError ? new ApiError(UNREACHABLE) : error;
  });
  if (response.ok) return response;
  if (response.status === 401) queries.setQueryData(ME_KEY, null);
  // A proxy in front of the server answers in a shape of its own.
  const body: Partial<Schemas["Error"]> | null = await response.json().catch(() => null);
  throw new ApiError(body?.message ?? `The server answered ${response.status}.`, response.status);
}

export const api = createClient<paths>({ fetch: checkedFetch });

export async function dataOf<T>(request: Promise<{ data?: T }>): Promise<T> {
  return (await request).data as T;
}
