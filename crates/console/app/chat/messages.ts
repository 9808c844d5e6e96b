// The copilot's messages, in the AI SDK's shape, and what can be read from them.

import { isStaticToolUIPart, type ToolUIPart, type UIMessage } from "ai";
import type { Schemas } from "../api/client";

export type Mode = Schemas["Mode"];
export type Input = Record<string, unknown>;

export interface Metadata {
  /** Absent while the message is being written. */
  stopReason?: string;
  error?: { code: string; message: string };
}

export type DataParts = {
  "device-choice": { reason: string; devices: { id: string; label: string }[] };
  suggestions: { items: { text: string; deviceId: string }[] };
};

type Tools = Record<string, { input: Input; output: Schemas["Output"] }>;

export type Message = UIMessage<Metadata, DataParts, Tools>;
export type ToolPart = ToolUIPart<Tools>;

/** What an approval card says. The server words it from the call, never from the model's text. */
export interface Descriptor {
  kind?: "light" | "plan";
  prompt: string;
  summary?: string;
  reason?: { code: string };
  input: Input;
  budget?: { maxSteps?: number; deadlineMs?: number };
  calls?: { toolCallId: string; tool: string; input: Input }[];
  expiresAt?: string;
}

export const toolsOf = (message: Message): ToolPart[] => message.parts.filter(isStaticToolUIPart<Tools>);

export const textOf = (message: Message): string =>
  message.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");

export const hasCard = (part: ToolPart): boolean =>
  part.state === "approval-requested" || part.state === "approval-responded";

export const awaitsAnswer = (message: Message): boolean =>
  toolsOf(message).some(({ state }) => state === "approval-requested");

/** Whether the server has more to say of a thread that ends in this message. */
export function isUnfinished(last: Message): boolean {
  const reason = last.metadata?.stopReason;
  // The reason outlives the answer to its card, until the continuation gives a new one.
  if (reason === "awaiting_approval") return !awaitsAnswer(last);
  return reason === undefined;
}

/** The last of `devices` that a call was for, unless that call was declined. */
export function lastDeviceOf(messages: Message[], devices: { id: string }[]): string | undefined {
  const ids = new Set(devices.map(({ id }) => id));
  const calls = messages.flatMap(toolsOf).filter(({ state }) => state !== "output-denied");
  const named = calls.map(({ input }) => String(input?.deviceId));
  return named.findLast((id) => ids.has(id));
}
