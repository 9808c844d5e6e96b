// What became of a call. Only the header of its result can say that it landed, or that it did not.

import type { Schemas } from "../api/client";
import type { ToolPart } from "./messages";

export type Verdict =
  "running" | "done" | "confirmed" | "possible" | "partial" | "none" | "declined" | "unanswered" | "unknown";

export interface Outcome {
  verdict: Verdict;
  /** What went wrong, in the server's words. An action can land and still have one. */
  problem?: string;
  /** The whole result. */
  text?: string;
}

interface Header {
  effect?: Schemas["Effect"];
  message?: string;
}

function headerOf(text: string): Header {
  try {
    return JSON.parse(text.split("\n", 1)[0] ?? "") ?? {};
  } catch {
    return {};
  }
}

export function outcomeOf(part: ToolPart, isLive: boolean): Outcome {
  switch (part.state) {
    case "output-available": {
      const { text } = part.output;
      const { effect = "unknown", message } = headerOf(text);
      return { verdict: effect === "none" ? "done" : effect, problem: message, text };
    }
    case "output-error": {
      const { effect, message } = headerOf(part.errorText);
      if (!effect) return { verdict: "unknown", problem: part.errorText };
      return { verdict: effect, problem: message, text: part.errorText };
    }
    case "output-denied":
      return { verdict: "declined" };
    case "approval-requested":
      return { verdict: "unanswered" };
    default:
      return { verdict: isLive ? "running" : "unknown" };
  }
}
