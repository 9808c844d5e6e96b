import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { KindIcon, StateMark } from "./marks";
import { type Device, useWatchedDevices } from "./queries";

/** Leads to a device's page, and takes the open chat along. */
export function DeviceLink({ device, className }: { device: Device; className: string }): ReactNode {
  return (
    <Link
      to="/devices/$deviceId"
      params={{ deviceId: device.id }}
      search
      title={device.id}
      className={`flex items-center gap-2 rounded-lg text-ink hover:bg-wash ${className}`}
    >
      <KindIcon device={device} />
      <span className="grow truncate text-left">{device.name}</span>
      <StateMark device={device} />
    </Link>
  );
}

export function DeviceList(): ReactNode {
  const { data: devices, error } = useWatchedDevices();
  return (
    <section aria-labelledby="devices" className="mt-5 flex max-h-[32%] shrink-0 flex-col">
      <h2 id="devices" className="px-5 font-medium text-soft text-xs">
        Devices
      </h2>
      {error ? (
        <p className="px-5 py-2 text-bad">{error.message}</p>
      ) : (
        <ul className="overflow-y-auto px-3 py-1">
          {devices?.map((device) => (
            <li key={device.id}>
              <DeviceLink device={device} className="h-9 px-2 aria-[current]:bg-wash" />
            </li>
          ))}
          {devices?.length === 0 && <li className="p-2 text-soft">None yet</li>}
        </ul>
      )}
    </section>
  );
}
