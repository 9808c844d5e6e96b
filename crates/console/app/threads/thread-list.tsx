import { useInfiniteQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { Ellipsis, Pencil, Search, Trash2 } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import { stopConversation } from "../chat/conversation";
import { Button, IconButton } from "../ui/button";
import { Field } from "../ui/field";
import { FormDialog } from "../ui/form-dialog";
import { MENU_ITEM, Menu } from "../ui/menu";
import { deleteThread, renameThread, type Thread, threadsQuery } from "./queries";

export function ThreadList(): ReactNode {
  const [typed, setTyped] = useState("");
  const search = typed.trim();
  const list = useInfiniteQuery(threadsQuery(search));
  const threads = list.data?.pages.flatMap((page) => page.threads);
  const openId = useSearch({ strict: false }).thread;
  return (
    <section aria-labelledby="chats" className="mt-4 flex min-h-0 grow flex-col">
      <h2 id="chats" className="px-5 font-medium text-soft text-xs">
        Chats
      </h2>
      <div className="relative mx-3 mt-2">
        <Search className="pointer-events-none absolute top-2 left-2 text-soft" />
        <input
          type="search"
          aria-label="Search chats"
          placeholder="Search"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          className="h-8 w-full rounded-lg border bg-page pr-2 pl-8 max-md:text-base"
        />
      </div>
      <div className="overflow-y-auto px-3 py-2">
        <ul>
          {threads?.map((thread) => (
            <ThreadRow key={thread.id} thread={thread} isOpen={thread.id === openId} />
          ))}
        </ul>
        {threads?.length === 0 && (
          <p className="p-2 text-soft">
            {search ? "No title has those words." : "Your chats are kept here."}
          </p>
        )}
        {list.error && <p className="p-2 text-bad">{list.error.message}</p>}
        {list.hasNextPage && (
          <Button look="quiet" className="w-full" onClick={() => list.fetchNextPage()}>
            Show older chats
          </Button>
        )}
      </div>
    </section>
  );
}

function ThreadRow({ thread: { id, title }, isOpen }: { thread: Thread; isOpen: boolean }): ReactNode {
  const [asking, setAsking] = useState<"rename" | "delete">();
  const opener = useRef<HTMLButtonElement>(null);
  const navigate = useNavigate();
  const dialog = { opener, onClose: () => setAsking(undefined) };

  async function remove(): Promise<void> {
    await stopConversation(id);
    await deleteThread(id);
    if (isOpen) await navigate({ to: ".", search: {}, replace: true });
  }

  const shownOnNeed = "pointer-fine:opacity-0 group-focus-within:opacity-100 group-hover:opacity-100";
  return (
    <li className={`group flex items-center rounded-lg hover:bg-wash ${isOpen ? "bg-wash" : ""}`}>
      <Link to="/" search={{ thread: id }} title={title} className="grow truncate rounded-lg p-2">
        {title}
      </Link>
      <Menu
        button={
          <IconButton
            ref={opener}
            label={`Options for ${title}`}
            icon={Ellipsis}
            className={isOpen ? "" : `${shownOnNeed} aria-expanded:opacity-100`}
          />
        }
      >
        <DropdownMenu.Item className={`${MENU_ITEM} items-center`} onSelect={() => setAsking("rename")}>
          <Pencil /> Rename
        </DropdownMenu.Item>
        <DropdownMenu.Item
          className={`${MENU_ITEM} items-center text-bad`}
          onSelect={() => setAsking("delete")}
        >
          <Trash2 /> Delete
        </DropdownMenu.Item>
      </Menu>
      {asking === "rename" && (
        <FormDialog
          {...dialog}
          title="Rename this chat"
          verb="Rename"
          action={(form) => renameThread(id, String(form.get("title")))}
        >
          <Field label="Title" name="title" defaultValue={title} required />
        </FormDialog>
      )}
      {asking === "delete" && (
        <FormDialog {...dialog} title="Delete this chat?" verb="Delete" look="danger" action={remove}>
          <p className="text-soft">
            “{title}” cannot be brought back. What it did on your devices is not undone.
          </p>
        </FormDialog>
      )}
    </li>
  );
}
