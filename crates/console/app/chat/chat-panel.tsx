import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { allowanceQuery } from "../account/queries";
import { ApiError } from "../api/client";
import type { Device } from "../devices/queries";
import { Button } from "../ui/button";
import { ErrorNotice } from "../ui/notice";
import { Spinner } from "../ui/spinner";
import { Composer } from "./composer";
import { MessageView } from "./message-view";
import { NoModel } from "./no-model";
import type { Copilot } from "./use-copilot";
import { Welcome } from "./welcome";

const COLUMN = "mx-auto w-full max-w-2xl px-4 md:px-6";
/** What scrolls fades out above the composer. */
const SCROLLER = "flex min-h-0 grow overflow-y-auto mask-b-from-[calc(100%-1rem)]";

/** `device` is the one whose page this is. */
export function ChatPanel({ copilot, device }: { copilot: Copilot; device?: Device }): ReactNode {
  const { messages, error, actions } = copilot;
  const hasNoModel = useQuery(allowanceQuery).data?.model === null;

  const scroller = useRef<HTMLDivElement>(null);
  const lastSent = messages.findLast(({ role }) => role === "user")?.id;
  useEffect(() => {
    if (lastSent) scroller.current?.scrollTo({ top: 0 });
  }, [lastSent]);

  // An error within a stream is part of its message, and is shown there.
  const refusal = error instanceof ApiError && !copilot.isBehind ? error : undefined;
  return (
    <>
      {messages.length === 0 ? (
        <div className={SCROLLER}>
          <div className={`${COLUMN} my-auto py-6`}>
            <Welcome device={device} onPick={hasNoModel ? undefined : actions.setDraft} />
          </div>
        </div>
      ) : (
        // A reversed column scrolls from its end, so it follows new text unless the person has scrolled up.
        <div
          ref={scroller}
          role="log"
          aria-label="Messages"
          aria-busy={copilot.isBusy}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
          tabIndex={0}
          className={`${SCROLLER} relative flex-col-reverse -outline-offset-2`}
        >
          <div className={`${COLUMN} shrink-0 grow space-y-5 py-6`}>
            <Transcript copilot={copilot} />
          </div>
        </div>
      )}
      <div className={`${COLUMN} space-y-2 pb-4`}>
        {hasNoModel ? <NoModel /> : <ErrorNotice title="That did not go through" error={refusal} />}
        <Composer copilot={copilot} device={device} isOff={hasNoModel} />
      </div>
    </>
  );
}

function Transcript({ copilot }: { copilot: Copilot }): ReactNode {
  const { messages, isBusy, isBehind, catchUpError, actions } = copilot;
  const earlier = useMutation({ mutationFn: actions.loadEarlier });
  const isWorking = isBusy || (isBehind && !catchUpError);
  return (
    <>
      {copilot.hasEarlier && (
        <Button look="quiet" className="w-full" disabled={earlier.isPending} onClick={() => earlier.mutate()}>
          Show earlier messages
        </Button>
      )}
      <ErrorNotice title="Earlier messages could not be read" error={earlier.error} />
      {messages.map((message, index) => (
        <MessageView
          key={message.id}
          message={message}
          stage={index < messages.length - 1 ? "past" : isWorking ? "working" : "latest"}
          actions={actions}
        />
      ))}
      {isWorking && (
        <p className="flex items-center gap-2 text-soft">
          <Spinner /> {isBusy ? "Working…" : "Finding out how this turn ended…"}
        </p>
      )}
      <ErrorNotice title="How this turn ended is not known yet" error={catchUpError} />
    </>
  );
}
