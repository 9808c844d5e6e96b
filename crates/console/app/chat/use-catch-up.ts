// A stream can end before its turn does: by Stop, a reload, a lost connection or a refusal. An action may
// still land after that, so the stored thread is read until it says how the turn ended.

import { useQuery } from "@tanstack/react-query";
import { ApiError, hasStatus } from "../api/client";
import { readThread } from "../threads/queries";
import type { Conversation } from "./conversation";
import { awaitsAnswer, type Message, textOf } from "./messages";

const PAUSE_MS = 1000;

const isRefusal = (error?: Error): boolean => error instanceof ApiError && (error.status ?? 500) < 500;

/** `giveBack` gets the text of a message that the server never took. Answers with why it cannot be read. */
export function useCatchUp(
  conversation: Conversation,
  isBehind: boolean,
  giveBack: (text: string) => void,
): Error | null {
  const { chat } = conversation;

  async function catchUp(): Promise<null> {
    const held = chat.messages;
    const page = await readThread(chat.id).catch((error: unknown) => {
      if (hasStatus(error, 404)) return { messages: [], nextBefore: null };
      throw error;
    });
    // A turn that began meanwhile knows more than this answer does.
    if (chat.messages !== held || chat.status === "submitted" || chat.status === "streaming") return null;
    const stored = page.messages as Message[];
    const last = held.at(-1);
    const isLost = last?.role === "user" && !stored.some(({ id }) => id === last.id);
    if (isLost) giveBack(textOf(last));
    // If only the reply was lost, saying that the request failed would invite doing it twice.
    if (!isLost && !isRefusal(chat.error) && !stored.slice(-1).some(awaitsAnswer)) chat.clearError();
    const earlier = held.slice(
      0,
      Math.max(
        0,
        held.findIndex(({ id }) => id === stored[0]?.id),
      ),
    );
    if (earlier.length === 0) conversation.hasEarlier = Boolean(page.nextBefore);
    chat.messages = [...earlier, ...stored];
    return null;
  }

  const { error } = useQuery({
    queryKey: ["catch-up", chat.id],
    queryFn: catchUp,
    enabled: isBehind,
    refetchInterval: PAUSE_MS,
    gcTime: 0,
  });
  return isBehind ? error : null;
}
