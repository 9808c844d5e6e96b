// The least that a chat server on the AI SDK does: no sign-in, no tools and no storage.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, streamText, type UIMessage } from "ai";

const model = createOpenAICompatible({ name: "scripted", baseURL: process.argv[2] ?? "" })("scripted");

const server = createServer(async (request, response) => {
  const { messages } = (await json(request)) as { messages: UIMessage[] };
  await streamText({ model, messages: await convertToModelMessages(messages) }).pipeUIMessageStreamToResponse(
    response,
  );
});
server.keepAliveTimeout = 600_000;
server.listen(0, "127.0.0.1", () =>
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
