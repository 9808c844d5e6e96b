import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import type { Device } from "../devices/queries";
import { IconButton } from "../ui/button";
import { ModeMenu } from "./mode-menu";
import type { Copilot } from "./use-copilot";

interface Props {
  copilot: Copilot;
  device?: Device;
  isOff: boolean;
}

export function Composer({ copilot, device, isOff }: Props): ReactNode {
  const { draft, mode, isBusy, isBehind, actions } = copilot;
  const maySend = !isOff && !isBusy && !isBehind && draft.trim() !== "";

  // An example, a suggestion or a returned message is there to be edited. On a touch screen, focus without
  // one would cover the page with a keyboard.
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (draft || matchMedia("(pointer: fine)").matches) box.current?.focus();
  }, [draft]);

  function send(): void {
    if (!maySend) return;
    actions.send(draft.trim());
    actions.setDraft("");
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also confirms a word in an input method. Safari tells that apart only by the key's code.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape" && isBusy) actions.stop();
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      send();
    }
  }

  return (
    <div className="rounded-2xl border border-edge bg-raised shadow-xs has-[textarea:disabled]:border-line has-[textarea:disabled]:bg-panel has-[textarea:focus]:border-accent has-[textarea:focus]:ring-3 has-[textarea:focus]:ring-accent/15">
      <textarea
        ref={box}
        aria-label="Message"
        placeholder={device ? `Ask for something on ${device.name}` : "Ask the copilot"}
        disabled={isOff}
        value={draft}
        onChange={(event) => actions.setDraft(event.target.value)}
        onKeyDown={onKeyDown}
        className="field-sizing-content block max-h-48 w-full resize-none px-4 pt-3 pb-1 text-base outline-none md:text-[0.9375rem]"
      />
      <div className="flex items-center justify-between px-2 pb-2">
        <ModeMenu mode={mode} onChange={actions.setMode} />
        {isBusy ? (
          <IconButton key="stop" label="Stop" icon={Square} look="plain" onClick={actions.stop} />
        ) : (
          <IconButton
            key="send"
            label="Send"
            icon={ArrowUp}
            look="primary"
            disabled={!maySend}
            onClick={send}
          />
        )}
      </div>
    </div>
  );
}
