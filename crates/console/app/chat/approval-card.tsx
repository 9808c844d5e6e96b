// A question that the copilot must have answered before a call runs: one call, several, or a plan.

import { Route, ShieldAlert, ShieldQuestionMark } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Button } from "../ui/button";
import { Field, LongField } from "../ui/field";
import { CallLine } from "./call-line";
import type { Descriptor, Input } from "./messages";

const MINUTE_MS = 60_000;

interface Props {
  descriptor: Descriptor;
  isAnswerable: boolean;
  onAnswer(approved: boolean, edit?: Input): void;
}

/** The fields of a plan that the person changed, if any. */
function editOf(form: HTMLFormElement): Input | undefined {
  const changed = (name: string): string | undefined => {
    const field = form.elements.namedItem(name) as HTMLInputElement | null;
    return field && field.value !== field.defaultValue ? field.value : undefined;
  };
  const [goal, steps, minutes] = ["goal", "steps", "minutes"].map(changed);
  const edit = {
    ...(goal && { goal }),
    ...(steps && { maxSteps: Number(steps) }),
    ...(minutes && { deadlineMs: Math.round(Number(minutes) * MINUTE_MS) }),
  };
  return Object.keys(edit).length > 0 ? edit : undefined;
}

export function ApprovalCard({ descriptor, isAnswerable, onAnswer }: Props): ReactNode {
  const { prompt, summary, calls, expiresAt } = descriptor;
  const isPlan = descriptor.kind === "plan" && !calls;
  const isDangerous = descriptor.reason?.code === "dangerous_operation";
  const Icon = isDangerous ? ShieldAlert : isPlan ? Route : ShieldQuestionMark;
  return (
    <form
      aria-label="Approval"
      className={`space-y-3 rounded-xl border bg-raised p-4 shadow-sm ${isDangerous ? "border-bad" : "border-accent"}`}
      onSubmit={(event) => {
        event.preventDefault();
        onAnswer(true, editOf(event.currentTarget));
      }}
    >
      <div className="flex gap-2.5">
        <Icon className={`size-5 ${isDangerous ? "text-bad" : "text-accent"}`} />
        <div className="min-w-0 space-y-0.5">
          <h2 className="whitespace-pre-wrap font-medium">{prompt}</h2>
          {summary && <p className="text-soft">{summary}</p>}
        </div>
      </div>
      {isPlan && <Plan descriptor={descriptor} />}
      {calls && (
        <ul className="divide-y rounded-lg bg-panel">
          {calls.map(({ toolCallId, tool, input }) => (
            <li key={toolCallId} className="flex px-3 py-2">
              <CallLine tool={tool} input={input} />
            </li>
          ))}
        </ul>
      )}
      <div className="flex flex-wrap items-center gap-2">
        <Button type="submit" look={isDangerous ? "danger" : "primary"} disabled={!isAnswerable}>
          {calls ? "Approve all" : "Approve"}
        </Button>
        <Button disabled={!isAnswerable} onClick={() => onAnswer(false)}>
          Decline
        </Button>
        {expiresAt && (
          <p className="ml-auto text-soft text-xs">
            Expires at {new Date(expiresAt).toLocaleTimeString([], { timeStyle: "short" })}
          </p>
        )}
      </div>
    </form>
  );
}

/** A ceiling can be set or changed, but an edit has no way to take one away. */
function Plan({ descriptor: { input, budget } }: { descriptor: Descriptor }): ReactNode {
  const { maxSteps, deadlineMs } = budget ?? {};
  const minutes = deadlineMs && Number((deadlineMs / MINUTE_MS).toPrecision(3));
  const ceiling = (value?: number): ComponentProps<"input"> => ({
    type: "number",
    placeholder: "Default",
    defaultValue: value,
    required: value !== undefined,
  });
  return (
    <>
      {typeof input.goal === "string" && (
        <LongField label="Goal" name="goal" defaultValue={input.goal} required />
      )}
      <div className="grid grid-cols-2 gap-3">
        <Field label="Step limit" name="steps" min={1} {...ceiling(maxSteps)} />
        <Field label="Time limit, minutes" name="minutes" min={0} step="any" {...ceiling(minutes)} />
      </div>
    </>
  );
}
