// The AI SDK's own chat and default transport, with a record of the chunks that reached them.

import assert from "node:assert/strict";
import {
  AbstractChat,
  type ChatState,
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type UIMessage,
  validateUIMessages,
} from "ai";

// biome-ignore lint/suspicious/noExplicitAny: the assertions are what check its shape
export type Json = any;

export const chunksIn = (stream: string): Json[] =>
  [...stream.matchAll(/^data: ({.*)\n\n/gm)].map(([, chunk = ""]) => JSON.parse(chunk));

export const said = (text: string): Json => ({ role: "user", parts: [{ type: "text", text }] });

/** As it would be sent: with no field that is undefined. */
const plain = (value: unknown): Json => JSON.parse(JSON.stringify(value));

export class Person {
  constructor(
    readonly server: { url: string },
    readonly token: string,
  ) {}

  fetch(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json" };
    return fetch(this.server.url + path, { method, headers, body: JSON.stringify(body), signal });
  }

  /** The body of an answer that must have this status. */
  async expect(status: number, method: string, path: string, body?: unknown): Promise<Json> {
    const response = await this.fetch(method, path, body);
    const text = await response.text();
    assert.equal(response.status, status, text);
    return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  }

  get(path: string): Promise<Json> {
    return this.expect(200, "GET", path);
  }

  command(status: number, tool: string, input?: unknown, rest: object = {}): Promise<Json> {
    return this.expect(status, "POST", "/v1/copilot/commands", { tool, input, ...rest });
  }

  /** `body` goes with each of its requests. */
  chat(body: object = {}, id?: string, messages: UIMessage[] = []): Chat {
    return new Chat(this, body, id, messages);
  }
}

function stateOf(messages: UIMessage[]): ChatState<UIMessage> {
  const state: ChatState<UIMessage> = {
    status: "ready",
    error: undefined,
    messages,
    pushMessage: (message) => state.messages.push(structuredClone(message)),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
    snapshot: (value) => structuredClone(value),
  };
  return state;
}

export class Chat extends AbstractChat<UIMessage> {
  readonly #person: Person;
  readonly #wire: { text: string };

  constructor(person: Person, body: object, id: string | undefined, messages: UIMessage[]) {
    const wire = { text: "" };
    // The server's port changes when it is started again.
    const recording: typeof fetch = async (path, init) => {
      const response = await fetch(`${person.server.url}${path}`, init);
      wire.text = "";
      const decoder = new TextDecoder();
      const tap = new TransformStream({
        transform(bytes, controller) {
          wire.text += decoder.decode(bytes, { stream: true });
          controller.enqueue(bytes);
        },
      });
      return new Response(response.body?.pipeThrough(tap), response);
    };
    const headers = { authorization: `Bearer ${person.token}` };
    const transport = new DefaultChatTransport({ api: "/v1/copilot", headers, body, fetch: recording });
    super({ id, transport, state: stateOf(messages) });
    this.#person = person;
    this.#wire = wire;
  }

  /** The text of the last stream. */
  get wire(): string {
    return this.#wire.text;
  }

  get chunks(): Json[] {
    return chunksIn(this.wire);
  }

  get path(): string {
    return `/v1/copilot/threads/${this.id}`;
  }

  get reply(): Json {
    return plain(this.lastMessage);
  }

  get tools(): Json[] {
    return this.reply.parts.filter(isToolUIPart);
  }

  /** The approval that waits. */
  get card(): Json {
    const waiting = this.tools.find(({ state }) => state === "approval-requested");
    assert.ok(waiting, JSON.stringify(this.reply));
    return waiting.approval;
  }

  /** Sends a message, and answers with why its turn stopped. */
  async say(text: string, body?: object): Promise<string> {
    await this.sendMessage({ text }, { body });
    return this.#ended();
  }

  /** Answers the card; `extra` is written into its approval first, as the SDK has no argument for it. */
  async respond(approved: boolean, extra: object = {}, reason?: string): Promise<void> {
    const { id } = this.card;
    for (const part of this.lastMessage?.parts.filter(isToolUIPart) ?? []) {
      if (part.approval?.id === id) Object.assign(part.approval as object, extra);
    }
    await this.addToolApprovalResponse({ id, approved, reason });
    assert.ok(this.#wouldResend());
  }

  async answer(approved: boolean, extra: object = {}, reason?: string): Promise<string> {
    await this.respond(approved, extra, reason);
    await this.sendMessage();
    assert.ok(!this.#wouldResend(), "a client that sends by itself would now loop");
    return this.#ended();
  }

  #wouldResend(): boolean {
    return lastAssistantMessageIsCompleteWithApprovalResponses({ messages: this.messages });
  }

  /** After every turn, the stored reply and its replay must both be what the live stream built. */
  async #ended(): Promise<string> {
    const { stopReason } = this.reply.metadata ?? {};
    assert.equal(this.error === undefined, stopReason !== "error", `${this.error}`);
    const { messages } = await this.#person.get(`${this.path}?limit=2`);
    await validateUIMessages({ messages });
    assert.deepEqual(messages, plain(this.messages.slice(-2)));
    const other = this.#person.chat({}, this.id);
    await other.resumeStream();
    await validateUIMessages({ messages: other.messages });
    // No chunk can carry an edit.
    const unedited = this.reply;
    for (const part of unedited.parts) delete part.approval?.input;
    assert.deepEqual(other.reply, unedited);
    return stopReason;
  }

  /** Opens the thread as a second browser would. */
  async reopened(body: object = {}): Promise<Chat> {
    const { messages } = await this.#person.get(this.path);
    await validateUIMessages({ messages });
    return this.#person.chat(body, this.id, messages);
  }
}

/** The header of a tool part's result or error. */
export const headerOf = (part: Json): Json => JSON.parse((part.errorText ?? part.output.text).split("\n")[0]);
