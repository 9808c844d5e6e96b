import { queryOptions } from "@tanstack/react-query";
import { api, dataOf, hasStatus, ME_KEY } from "../api/client";

/** Null while nobody is signed in. */
export const meQuery = queryOptions({
  queryKey: ME_KEY,
  queryFn: () =>
    dataOf(api.GET("/v1/auth/me")).catch((error: unknown) => {
      if (hasStatus(error, 401)) return null;
      throw error;
    }),
  staleTime: Number.POSITIVE_INFINITY,
});

export const allowanceQuery = queryOptions({
  queryKey: ["allowance"],
  queryFn: () => dataOf(api.GET("/v1/allowance")),
});
