import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, dataOf, type Schemas } from "../api/client";

export type Device = Schemas["Device"];

const byName = new Intl.Collator(undefined, { numeric: true });

export const devicesQuery = queryOptions({
  queryKey: ["devices"],
  async queryFn({ signal }): Promise<Device[]> {
    const devices: Device[] = [];
    let before: string | undefined;
    do {
      const page = await dataOf(
        api.GET("/v1/devices", { params: { query: { limit: 200, before } }, signal }),
      );
      devices.push(...page.devices);
      before = page.nextBefore ?? undefined;
    } while (before);
    return devices.sort((one, other) => byName.compare(one.name + one.id, other.name + other.id));
  },
  staleTime: 1000,
});

/** Keeps the list fresh for as long as its caller is on screen. */
export const useWatchedDevices = () => useQuery({ ...devicesQuery, refetchInterval: 3000 });
