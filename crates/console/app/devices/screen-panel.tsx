import { Globe, MonitorSmartphone, SearchX, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Empty } from "../ui/empty";
import { ErrorNotice } from "../ui/notice";
import { Spinner } from "../ui/spinner";
import { DeviceLink } from "./device-list";
import { KindIcon, StateMark } from "./marks";
import { type Device, useWatchedDevices } from "./queries";
import { useScreen } from "./use-screen";

const MOST_OFFERED = 5;

export function ScreenPanel({ deviceId, isBusy }: { deviceId?: string; isBusy: boolean }): ReactNode {
  const { data: devices, error } = useWatchedDevices();
  const device = devices?.find(({ id }) => id === deviceId);
  const width = device?.kind === "browser" ? "md:w-1/2 xl:w-[58%]" : "md:w-2/5";
  return (
    <section
      aria-label="Screen"
      className={`flex shrink-0 flex-col bg-panel max-md:h-[36%] max-md:border-b md:border-l ${width}`}
    >
      <div className="flex shrink-0 items-center gap-2 px-4 max-md:pt-2 md:h-13 md:border-b">
        {device && <KindIcon device={device} />}
        <h2 className="truncate font-medium">{device?.name ?? "Screen"}</h2>
        <span className="grow truncate text-soft text-xs">{device?.id}</span>
        {device && !error && <StateMark device={device} />}
      </div>
      <div className="relative flex min-h-0 grow overflow-y-auto p-2 md:p-5">
        {device ? (
          <DeviceScreen device={device} isBusy={isBusy} />
        ) : (
          devices && <NoScreen devices={devices} missing={deviceId} />
        )}
      </div>
    </section>
  );
}

function NoScreen({ devices, missing }: { devices: Device[]; missing?: string }): ReactNode {
  return (
    <Empty
      icon={missing ? SearchX : MonitorSmartphone}
      title={missing ? `There is no device “${missing}”` : "Watch it happen"}
    >
      <p>{missing ? "It may have been deleted." : "The device that the copilot works on appears here."}</p>
      <div className="space-y-1.5">
        {devices.slice(0, MOST_OFFERED).map((device) => (
          <DeviceLink key={device.id} device={device} className="h-10 border bg-raised px-3 shadow-xs" />
        ))}
      </div>
    </Empty>
  );
}

function DeviceScreen({ device, isBusy }: { device: Device; isBusy: boolean }): ReactNode {
  if (device.state === "offline") {
    return (
      <Empty icon={Unplug} title={`${device.name} is offline`}>
        <p>{device.detail}</p>
      </Empty>
    );
  }
  // Asking for its picture would start a browser, only to show a blank page.
  if (device.kind === "browser" && !device.used) {
    return (
      <Empty icon={Globe} title="Nothing is open yet">
        <p>Ask the copilot to open a web address, and the page appears here.</p>
      </Empty>
    );
  }
  return <Picture key={device.id} device={device} isBusy={isBusy || device.state === "held"} />;
}

function Picture({ device, isBusy }: { device: Device; isBusy: boolean }): ReactNode {
  const { url, error } = useScreen(device.id, isBusy);
  const frame = device.kind === "browser" ? "rounded-lg" : "rounded-lg md:rounded-3xl";
  return (
    <>
      {url && (
        <img
          src={url}
          alt={`The screen of ${device.name}`}
          className={`m-auto max-h-full min-w-0 shadow-lg ring-1 ring-edge ${frame} ${error ? "opacity-30" : ""}`}
        />
      )}
      {!url && !error && (
        <p className="m-auto flex items-center gap-2 text-soft">
          <Spinner /> Getting the screen…
        </p>
      )}
      <div className="absolute inset-x-4 top-4">
        <ErrorNotice
          title={url ? "This picture is out of date" : "The screen cannot be read"}
          error={error}
        />
      </div>
    </>
  );
}
