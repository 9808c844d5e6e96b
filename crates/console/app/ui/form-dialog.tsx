import { useMutation } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import type { ReactNode, RefObject } from "react";
import { Button } from "./button";
import { ErrorNotice } from "./notice";

interface Props {
  title: string;
  /** The word on the button that goes ahead. */
  verb: string;
  look?: "primary" | "danger";
  action(form: FormData): Promise<unknown>;
  onClose(): void;
  /** Gets the focus back. */
  opener: RefObject<HTMLElement | null>;
  children: ReactNode;
}

/** Asks before one change, and stays open with the reason if the change fails. */
export function FormDialog(props: Props): ReactNode {
  const { title, verb, look = "primary", action, onClose, opener, children } = props;
  const change = useMutation({ mutationFn: action, onSuccess: onClose });
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 grid place-items-center bg-scrim p-4">
          <Dialog.Content
            aria-describedby={undefined}
            onCloseAutoFocus={() => opener.current?.focus()}
            className="w-full max-w-sm rounded-2xl border bg-raised p-5 shadow-xl"
          >
            <form
              className="space-y-4"
              onSubmit={(event) => {
                event.preventDefault();
                change.mutate(new FormData(event.currentTarget));
              }}
            >
              <Dialog.Title className="font-semibold text-base">{title}</Dialog.Title>
              {children}
              <ErrorNotice title="That did not work" error={change.error} />
              <div className="flex justify-end gap-2">
                <Button onClick={onClose}>Cancel</Button>
                <Button type="submit" look={look} disabled={change.isPending}>
                  {verb}
                </Button>
              </div>
            </form>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
