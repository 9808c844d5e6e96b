import { isStaticToolUIPart } from "ai";
import { CornerDownRight } from "lucide-react";
import { memo, type ReactNode } from "react";
import { Button } from "../ui/button";
import { Disclosure } from "../ui/disclosure";
import { ApprovalCard } from "./approval-card";
import { DeviceChoice } from "./device-choice";
import { Ending } from "./ending";
import { type Descriptor, hasCard, type Message, textOf, toolsOf } from "./messages";
import { Prose } from "./prose";
import { ToolCall } from "./tool-call";
import type { Actions } from "./use-copilot";

interface Props {
  message: Message;
  /** Only the last message is being worked on, or can be answered. */
  stage: "past" | "working" | "latest";
  actions: Actions;
}

export const MessageView = memo(function MessageView(props: Props): ReactNode {
  const { message, stage, actions } = props;
  if (message.role === "user") {
    return (
      <article aria-label="You" className="ml-auto w-fit max-w-[85%] rounded-2xl bg-wash px-4 py-2.5">
        <p dir="auto" className="whitespace-pre-wrap text-[0.9375rem] leading-relaxed">
          {textOf(message)}
        </p>
      </article>
    );
  }
  // The calls that one card covers share its id.
  const asked = stage === "past" ? undefined : toolsOf(message).find(hasCard)?.approval;
  // A choice of devices says all that there is to say of the call that raised it.
  const parts = message.parts.filter(
    (part, index, all) => !(isStaticToolUIPart(part) && all[index + 1]?.type === "data-device-choice"),
  );
  return (
    <article aria-label="Copilot" className="space-y-3 empty:hidden">
      {parts.map((part, index) => (
        <PartView key={index} part={part} {...props} />
      ))}
      {asked && (
        <ApprovalCard
          key={asked.id}
          descriptor={asked.descriptor as Descriptor}
          isAnswerable={stage === "latest" && asked.approved === undefined}
          onAnswer={(approved, edit) => actions.answer(asked.id, approved, edit)}
        />
      )}
      {stage !== "working" && (
        <Ending metadata={message.metadata} onRetry={stage === "latest" ? actions.retry : undefined} />
      )}
    </article>
  );
});

function PartView({ part, stage, actions }: Props & { part: Message["parts"][number] }): ReactNode {
  if (isStaticToolUIPart(part)) {
    return (stage === "past" || !hasCard(part)) && <ToolCall part={part} isLive={stage === "working"} />;
  }
  switch (part.type) {
    case "text":
      return <Prose text={part.text} isGrowing={stage === "working" && part.state === "streaming"} />;
    case "reasoning":
      return (
        <Disclosure summary="Reasoning" className="w-fit text-soft">
          <p className="mt-2 whitespace-pre-wrap border-l-2 pl-3 text-soft">{part.text}</p>
        </Disclosure>
      );
    case "data-device-choice":
      return (
        <DeviceChoice
          choice={part.data}
          onPick={stage === "latest" ? (id, label) => actions.send(`Use ${label}`, id) : undefined}
        />
      );
    case "data-suggestions":
      return (
        stage === "latest" && (
          <div className="-ml-3 flex flex-col items-start">
            {part.data.items.map(({ text }) => (
              <Button
                key={text}
                look="quiet"
                className="text-left font-normal"
                onClick={() => actions.setDraft(text)}
              >
                <CornerDownRight /> {text}
              </Button>
            ))}
          </div>
        )
      );
    default:
      // A screenshot's `file` part repeats the frame that its call shows.
      return null;
  }
}
