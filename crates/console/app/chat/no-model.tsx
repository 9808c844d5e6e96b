import type { ReactNode } from "react";
import { Command } from "../ui/command";
import { Notice } from "../ui/notice";

export function NoModel(): ReactNode {
  return (
    <Notice tone="info" title="Chat needs a model">
      <p>
        Start Tapwright with <code>ANTHROPIC_API_KEY</code>, <code>OPENAI_API_KEY</code>,{" "}
        <code>GEMINI_API_KEY</code> or <code>OPENROUTER_API_KEY</code> set, or with <code>--model</code>. With
        no key, this runs a small model that suits one-step requests:
      </p>
      <Command text="scripts/start --local-model" />
      <p>Agents and screens work without one.</p>
    </Notice>
  );
}
