// How a turn ended, when that was not simply by finishing.

import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { Notice } from "../ui/notice";
import type { Metadata } from "./messages";

const FAILURES: Record<string, string> = {
  copilot_unfunded: "No credit left",
  rate_limited: "The model is getting too many requests",
  model_unavailable: "The model could not be reached",
  model_refused: "The model declined to answer",
  tool_failed: "A tool failed",
};

const STOPS: Record<string, string> = {
  aborted: "Stopped.",
  step_budget: "This turn has used all of its steps. Send another message to carry on.",
  output_limit: "The model's answer was cut off at its length limit.",
};

export function Ending({ metadata, onRetry }: { metadata?: Metadata; onRetry?(): void }): ReactNode {
  const { error, stopReason = "" } = metadata ?? {};
  if (!error) return STOPS[stopReason] && <p className="text-soft">{STOPS[stopReason]}</p>;
  return (
    <Notice tone="bad" title={FAILURES[error.code] ?? "Something went wrong in Tapwright"}>
      <p>{error.message}</p>
      {onRetry && (
        <Button onClick={onRetry}>
          <RotateCw /> Try again
        </Button>
      )}
    </Notice>
  );
}
