import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "./button";

/** A line to run in a terminal. Browsers offer the clipboard only over https and on this computer. */
export function Command({ text }: { text: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  return (
    <div className="flex min-h-10 items-center gap-2 rounded-lg border bg-panel py-1 pr-1 pl-3 text-ink">
      <code className="min-w-0 grow select-all py-1">{text}</code>
      {isSecureContext && (
        <IconButton
          label={isCopied ? "Copied" : "Copy the command"}
          icon={isCopied ? Check : Copy}
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
          onBlur={() => setCopied(false)}
        />
      )}
    </div>
  );
}
