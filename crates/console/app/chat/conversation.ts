// An open thread. Closing its request would stop its turn, so a busy one outlives the page that shows it.

import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { checkedFetch, queries } from "../api/client";
import { devicesQuery } from "../devices/queries";
import { readThread, refreshThreadList, threadQuery } from "../threads/queries";
import type { Message, Mode } from "./messages";

export interface Conversation {
  chat: Chat<Message>;
  /** What the next request sets. */
  mode: Mode;
  /** Whether the server has messages before the first one here. */
  hasEarlier: boolean;
}

const busy = new Map<string, Conversation>();
/** The new chat, until it has been opened under its own address. */
let unaddressed: Conversation | undefined;

function begin(id: string | undefined, messages: Message[], mode: Mode, hasEarlier: boolean): Conversation {
  const transport = new DefaultChatTransport<Message>({
    api: "/v1/copilot",
    fetch: checkedFetch,
    prepareSendMessagesRequest({ id, messages, trigger, messageId, body }) {
      busy.set(id, conversation);
      // The server reads only the last message, and the rest can be megabytes of screenshots.
      return {
        body: { ...body, id, trigger, messageId, mode: conversation.mode, messages: messages.slice(-1) },
      };
    },
  });
  const chat = new Chat<Message>({
    id,
    messages,
    transport,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    onFinish() {
      busy.delete(chat.id);
      void refreshThreadList();
      void queries.invalidateQueries(devicesQuery);
    },
  });
  const conversation: Conversation = { chat, mode, hasEarlier };
  return conversation;
}

/** With no id, a new one, of which the server hears with its first message. */
export async function openConversation(id?: string): Promise<Conversation> {
  if (!id) {
    unaddressed = begin(undefined, [], "auto", false);
    return unaddressed;
  }
  const held = unaddressed?.chat.id === id ? unaddressed : busy.get(id);
  unaddressed = undefined;
  if (held) return held;
  const { thread, messages, mode, nextBefore } = await readThread(id);
  queries.setQueryData(threadQuery(id).queryKey, thread);
  return begin(id, messages as Message[], mode ?? "auto", Boolean(nextBefore));
}

export async function stopConversation(id: string): Promise<void> {
  await busy.get(id)?.chat.stop();
}

export async function loadEarlier(conversation: Conversation): Promise<void> {
  const { chat } = conversation;
  const page = await readThread(chat.id, { before: chat.messages[0]?.id });
  conversation.hasEarlier = Boolean(page.nextBefore);
  chat.messages = [...(page.messages as Message[]), ...chat.messages];
}
