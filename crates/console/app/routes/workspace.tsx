// `/` and `/devices/{id}`: a chat, named by `?thread=`, beside a device's screen.

import { useQuery } from "@tanstack/react-query";
import { createRoute, notFound, useNavigate, useParams } from "@tanstack/react-router";
import { MonitorSmartphone } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { hasStatus } from "../api/client";
import { ChatPanel } from "../chat/chat-panel";
import { type Conversation, openConversation } from "../chat/conversation";
import { lastDeviceOf } from "../chat/messages";
import { useCopilot } from "../chat/use-copilot";
import { devicesQuery } from "../devices/queries";
import { ScreenPanel } from "../devices/screen-panel";
import { PageHeader } from "../shell/shell";
import { threadQuery } from "../threads/queries";
import { IconButton } from "../ui/button";
import { useHasTwoColumns } from "../ui/media";
import { rootRoute } from "./root";

const workspace = createRoute({
  getParentRoute: () => rootRoute,
  id: "workspace",
  validateSearch: ({ thread }): { thread?: string } => ({ thread: thread ? String(thread) : undefined }),
  loaderDeps: ({ search }) => ({ thread: search.thread }),
  loader: ({ deps }) =>
    openConversation(deps.thread).catch((error: unknown) => {
      throw hasStatus(error, 404) ? notFound() : error;
    }),
  // A thread is read afresh when it is opened, and is left alone while the device beside it changes.
  staleTime: Number.POSITIVE_INFINITY,
  gcTime: 0,
  component: function Page(): ReactNode {
    const conversation: Conversation = workspace.useLoaderData();
    return <Workspace key={conversation.chat.id} conversation={conversation} />;
  },
});

export const workspaceRoutes = workspace.addChildren([
  createRoute({ getParentRoute: () => workspace, path: "/" }),
  createRoute({ getParentRoute: () => workspace, path: "/devices/$deviceId" }),
]);

function Workspace({ conversation }: { conversation: Conversation }): ReactNode {
  const { id } = conversation.chat;
  const { thread } = workspace.useSearch();
  const pageDevice = useParams({ strict: false }).deviceId;
  const copilot = useCopilot(conversation, pageDevice);
  const title = useQuery({ ...threadQuery(id), enabled: thread === id }).data?.title;

  // A new chat gets its address once the server has a thread for it.
  const navigate = useNavigate();
  const isNewlyStored = !thread && copilot.messages.some(({ role }) => role === "assistant");
  useEffect(() => {
    if (isNewlyStored) void navigate({ to: ".", search: { thread: id }, replace: true });
  }, [isNewlyStored, id, navigate]);

  // In the order in which the copilot picks a device.
  const devices = useQuery(devicesQuery).data;
  const namedDevice = pageDevice ?? lastDeviceOf(copilot.messages, devices ?? []);
  const shownDevice = namedDevice ?? (devices?.length === 1 ? devices[0]?.id : undefined);

  const hasTwoColumns = useHasTwoColumns();
  const [wantsScreen, setWantsScreen] = useState<boolean>();
  const showsScreen = hasTwoColumns || (wantsScreen ?? namedDevice !== undefined);
  const screen = showsScreen && <ScreenPanel deviceId={shownDevice} isBusy={copilot.isBusy} />;
  return (
    <div className="flex min-h-0 grow">
      <div className="flex min-w-0 flex-1 flex-col">
        <PageHeader title={title ?? (thread ? "Chat" : "New chat")}>
          {!hasTwoColumns && (
            <IconButton
              label={showsScreen ? "Hide the screen" : "Show the screen"}
              icon={MonitorSmartphone}
              look={showsScreen ? "plain" : "quiet"}
              onClick={() => setWantsScreen(!showsScreen)}
            />
          )}
        </PageHeader>
        {!hasTwoColumns && screen}
        <ChatPanel copilot={copilot} device={devices?.find((device) => device.id === pageDevice)} />
      </div>
      {hasTwoColumns && screen}
    </div>
  );
}
