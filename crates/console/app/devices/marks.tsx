import { Globe, Smartphone } from "lucide-react";
import type { ReactNode } from "react";
import type { Device } from "./queries";

const STATES: Record<Device["state"], { word: string; dot: string }> = {
  free: { word: "Free", dot: "bg-good" },
  held: { word: "In use", dot: "bg-accent" },
  offline: { word: "Offline", dot: "bg-edge" },
};

export function KindIcon({ device }: { device: Device }): ReactNode {
  const Icon = device.kind === "browser" ? Globe : Smartphone;
  return <Icon className="text-soft" />;
}

export function StateMark({ device }: { device: Device }): ReactNode {
  const { word, dot } = STATES[device.state];
  return (
    <span className="flex shrink-0 items-center gap-1.5 font-normal text-soft text-xs">
      <span className={`size-1.5 rounded-full ${dot}`} />
      {word}
    </span>
  );
}
