// Everything that a person can do in a chat, and its state.

import { useChat } from "@ai-sdk/react";
import type { ChatRequestOptions } from "ai";
import { useEffect, useMemo, useReducer, useState } from "react";
import { queries } from "../api/client";
import { devicesQuery } from "../devices/queries";
import { refreshThreadList } from "../threads/queries";
import { type Conversation, loadEarlier } from "./conversation";
import { type Input, isUnfinished, type Message, type Mode, toolsOf } from "./messages";
import { useCatchUp } from "./use-catch-up";

export interface Actions {
  send(text: string, deviceId?: string): void;
  /** Answers a card. `edit` holds the arguments that the person changed. */
  answer(approvalId: string, approved: boolean, edit?: Input): void;
  retry(): void;
  stop(): void;
  setDraft(text: string): void;
  setMode(mode: Mode): void;
  loadEarlier(): Promise<void>;
}

export interface Copilot {
  messages: Message[];
  draft: string;
  mode: Mode;
  hasEarlier: boolean;
  /** A request is open. */
  isBusy: boolean;
  /** No request is open, and the end of the last turn is not known yet. */
  isBehind: boolean;
  /** Why the end of the last turn cannot be read. */
  catchUpError: Error | null;
  /** Why the last request failed. */
  error?: Error;
  actions: Actions;
}

function withEdit(message: Message, approvalId: string, input: Input): Message {
  const parts = message.parts.map((part) =>
    "approval" in part && part.approval?.id === approvalId
      ? { ...part, approval: { ...part.approval, input } }
      : part,
  );
  return { ...message, parts } as Message;
}

/** A suggestion that is sent as it stands is about the device that it was made for. */
function suggestedDevice(message: Message | undefined, text: string): string | undefined {
  const items = message?.parts.flatMap((part) => (part.type === "data-suggestions" ? part.data.items : []));
  return items?.find((item) => item.text === text)?.deviceId;
}

export function useCopilot(conversation: Conversation, pageDevice?: string): Copilot {
  const { messages, status, error } = useChat({ chat: conversation.chat, throttle: 40 });
  const [draft, setDraft] = useState("");
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const last = messages.at(-1);
  const isBusy = status === "submitted" || status === "streaming";
  const isBehind = !isBusy && last !== undefined && isUnfinished(last);
  const catchUpError = useCatchUp(conversation, isBehind, (text) =>
    setDraft((typed) => (typed ? `${text}\n${typed}` : text)),
  );

  const isStreaming = status === "streaming";
  useEffect(() => {
    if (isStreaming) void refreshThreadList();
  }, [isStreaming]);

  // A call can take, start or make a device.
  const endedCall = isStreaming && last && toolsOf(last).findLast((part) => part.output)?.toolCallId;
  useEffect(() => {
    if (endedCall) void queries.invalidateQueries(devicesQuery);
  }, [endedCall]);

  const actions = useMemo((): Actions => {
    const { chat } = conversation;
    const about = (id = pageDevice): ChatRequestOptions => ({
      body: { context: { route: location.pathname, device: id ? { id } : undefined } },
    });
    return {
      send(text, deviceId = suggestedDevice(chat.lastMessage, text)) {
        void chat.sendMessage({ text }, about(deviceId));
      },
      answer(id, approved, edit) {
        // The SDK's answer has no place for an edit, but keeps one that is already on the part.
        if (edit) chat.messages = chat.messages.map((message) => withEdit(message, id, edit));
        void chat.addToolApprovalResponse({ id, approved, options: about() });
      },
      retry: () => void chat.regenerate(about()),
      stop: () => void chat.stop(),
      setDraft,
      setMode(mode) {
        conversation.mode = mode;
        redraw();
      },
      loadEarlier: () => loadEarlier(conversation),
    };
  }, [conversation, pageDevice]);

  const { mode, hasEarlier } = conversation;
  return { messages, draft, mode, hasEarlier, isBusy, isBehind, catchUpError, error, actions };
}
