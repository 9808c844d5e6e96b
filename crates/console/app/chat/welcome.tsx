// A chat with nothing in it yet: what to ask, and what else can be connected.

import { useQuery } from "@tanstack/react-query";
import { Cable, type LucideIcon, Smartphone } from "lucide-react";
import type { ReactNode } from "react";
import { type Device, devicesQuery } from "../devices/queries";
import { Button } from "../ui/button";
import { Command } from "../ui/command";
import { Disclosure } from "../ui/disclosure";

interface Props {
  device?: Device;
  /** Absent while there is no model to ask. */
  onPick?(text: string): void;
}

export function Welcome({ device, onPick }: Props): ReactNode {
  const devices = useQuery(devicesQuery).data;
  const usable = (device ? [device] : (devices ?? [])).filter(({ state }) => state !== "offline");
  const examples = [
    usable.some(({ kind }) => kind === "browser") && "Open https://example.com",
    usable.some(({ kind }) => kind !== "browser") && "Open the Settings app",
    usable.length > 0 && "Take a screenshot",
  ].filter((text) => text !== false);
  return (
    <div className="space-y-6">
      <div className="space-y-2">
        <h2 className="font-semibold text-2xl tracking-tight">
          What should happen{device && ` on ${device.name}`}?
        </h2>
        <p className="text-[0.9375rem] text-soft leading-relaxed">
          Say it in a sentence. The copilot works the device while you watch, and every action says whether it
          landed.
        </p>
      </div>
      {onPick && (
        <div className="flex flex-wrap gap-2">
          {examples.map((text) => (
            <Button key={text} className="font-normal" onClick={() => onPick(text)}>
              {text}
            </Button>
          ))}
        </div>
      )}
      <div className="divide-y rounded-xl border">
        {devices?.every(({ kind }) => kind === "browser") && (
          <Lesson icon={Smartphone} title="Add a phone" hint="None is connected yet">
            <p>
              Turn on USB debugging in an Android phone's developer options, plug it into the computer that
              runs Tapwright, and accept the question on its screen. If it does not appear under Devices, this
              says why:
            </p>
            <Command text="tapwright doctor" />
          </Lesson>
        )}
        <Lesson icon={Cable} title="Connect an agent" hint="Any MCP client can use these devices">
          <p>On the computer that runs Tapwright:</p>
          <Command text="claude mcp add tapwright -- tapwright mcp" />
          <p>
            From elsewhere, use <code className="text-ink">{location.origin}/api/mcp</code> with a key as the
            bearer token:
          </p>
          <Command text="tapwright key create" />
        </Lesson>
      </div>
    </div>
  );
}

function Lesson(props: { icon: LucideIcon; title: string; hint: string; children: ReactNode }): ReactNode {
  const { icon: Icon, title, hint, children } = props;
  const summary = (
    <>
      <Icon className="mr-1 text-soft" />
      <span className="grow">
        <span className="block font-medium">{title}</span>
        <span className="block text-soft text-xs">{hint}</span>
      </span>
    </>
  );
  return (
    <Disclosure summary={summary} className="px-3.5 py-3">
      <div className="space-y-2 px-3.5 pt-1.5 pb-3.5 text-soft">{children}</div>
    </Disclosure>
  );
}
