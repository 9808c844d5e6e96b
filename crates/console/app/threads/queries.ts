import { infiniteQueryOptions, keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, dataOf, queries, type Schemas } from "../api/client";

export type Thread = Schemas["Thread"];

/** Screenshots are left out: each is fetched by its frame's id when it scrolls into view. */
export const readThread = (id: string, page: { before?: string; limit?: number } = {}) =>
  dataOf(
    api.GET("/v1/copilot/threads/{id}", { params: { path: { id }, query: { ...page, files: "none" } } }),
  );

export const threadQuery = (id: string) =>
  queryOptions({
    queryKey: ["threads", "one", id],
    queryFn: async (): Promise<Thread> => (await readThread(id, { limit: 1 })).thread,
    staleTime: 10_000,
  });

export const threadsQuery = (search: string) =>
  infiniteQueryOptions({
    queryKey: ["threads", "list", search],
    queryFn: ({ pageParam: before, signal }) =>
      dataOf(
        api.GET("/v1/copilot/threads", { params: { query: { q: search || undefined, before } }, signal }),
      ),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextBefore,
    placeholderData: keepPreviousData,
  });

export const refreshThreadList = (): Promise<void> =>
  queries.invalidateQueries({ queryKey: ["threads", "list"] });

export async function renameThread(id: string, title: string): Promise<void> {
  const request = api.PATCH("/v1/copilot/threads/{id}", { params: { path: { id } }, body: { title } });
  queries.setQueryData(threadQuery(id).queryKey, await dataOf(request));
  await refreshThreadList();
}

export async function deleteThread(id: string): Promise<void> {
  await api.DELETE("/v1/copilot/threads/{id}", { params: { path: { id } } });
  await refreshThreadList();
}
