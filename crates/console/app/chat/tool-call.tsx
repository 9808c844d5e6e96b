import { getStaticToolName } from "ai";
import { Ban, Check, CircleCheck, CircleX, type LucideIcon, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Disclosure } from "../ui/disclosure";
import { Spinner } from "../ui/spinner";
import { CallLine, toolTitle } from "./call-line";
import type { Input, ToolPart } from "./messages";
import { outcomeOf, type Verdict } from "./outcome";

const TONES = {
  quiet: { icon: "text-soft", badge: "bg-wash text-soft", box: "" },
  good: { icon: "text-good", badge: "bg-good-wash text-good", box: "" },
  bad: { icon: "text-bad", badge: "bg-bad-wash text-bad", box: "" },
  warn: { icon: "text-warn", badge: "bg-warn text-on-fill", box: "border-warn bg-warn-wash" },
};

interface Look {
  word: string;
  icon?: LucideIcon;
  tone: keyof typeof TONES;
}

const LOOKS: Record<Verdict, Look> = {
  running: { word: "Running", tone: "quiet" },
  done: { word: "Done", icon: Check, tone: "quiet" },
  confirmed: { word: "Landed", icon: CircleCheck, tone: "good" },
  possible: { word: "May have landed", icon: TriangleAlert, tone: "warn" },
  partial: { word: "Partly landed", icon: TriangleAlert, tone: "warn" },
  unknown: { word: "Outcome unknown", icon: TriangleAlert, tone: "warn" },
  none: { word: "Not done", icon: CircleX, tone: "bad" },
  declined: { word: "Declined", icon: Ban, tone: "quiet" },
  unanswered: { word: "Not approved", icon: Ban, tone: "quiet" },
};

export function ToolCall({ part, isLive }: { part: ToolPart; isLive: boolean }): ReactNode {
  const { verdict, problem, text } = outcomeOf(part, isLive);
  const { word, icon: Icon, tone } = LOOKS[verdict];
  const note = problem ?? (tone === "warn" && "Check the screen before you ask for it again.");
  const edit = (part.approval as { input?: Input } | undefined)?.input;
  const input: Input = { ...part.input, ...edit };
  const tool = String(getStaticToolName(part));
  const summary = (
    <>
      {Icon ? <Icon className={TONES[tone].icon} /> : <Spinner />}
      <CallLine tool={tool} input={input} />
      <span className={`shrink-0 rounded-full px-2 py-0.5 font-medium text-xs ${TONES[tone].badge}`}>
        {word}
      </span>
    </>
  );
  return (
    <figure aria-label={toolTitle(tool)} className={`rounded-xl border ${TONES[tone].box}`}>
      <Disclosure summary={summary} className="min-h-10 px-3">
        <div className="space-y-2 px-3 pb-3">
          <Arguments input={input} />
          {text && (
            <pre
              // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
              tabIndex={0}
              className="max-h-72 overflow-y-auto whitespace-pre-wrap rounded-lg bg-panel p-3 text-xs"
            >
              {text}
            </pre>
          )}
        </div>
      </Disclosure>
      {note && <p className="whitespace-pre-wrap pr-3 pb-2.5 pl-9">{note}</p>}
      {part.output?.frameId && <Frame id={part.output.frameId} />}
    </figure>
  );
}

function Arguments({ input }: { input: Input }): ReactNode {
  return (
    <dl className="grid grid-cols-[fit-content(40%)_minmax(0,1fr)] gap-x-4 gap-y-1 text-xs empty:hidden">
      {Object.entries(input).map(([name, value]) => (
        <div key={name} className="contents">
          <dt className="text-soft">{name}</dt>
          <dd className="whitespace-pre-wrap font-mono">
            {typeof value === "string" ? value : JSON.stringify(value, null, 2)}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Frame({ id }: { id: string }): ReactNode {
  const [isMissing, setMissing] = useState(false);
  const url = `/v1/frames/${encodeURIComponent(id)}`;
  if (isMissing) return <p className="pr-3 pb-2.5 pl-9 text-soft">This screenshot could not be loaded.</p>;
  return (
    <a href={url} target="_blank" rel="noreferrer" className="block rounded-b-xl border-t bg-panel p-3">
      <img
        src={url}
        alt="The screenshot that it took"
        loading="lazy"
        onError={() => setMissing(true)}
        className="mx-auto h-56 object-contain drop-shadow-sm"
      />
    </a>
  );
}
