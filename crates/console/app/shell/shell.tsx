// The frame around every page: a sidebar, which becomes a drawer when there is no room for it.

import { Link, Outlet } from "@tanstack/react-router";
import { Menu, SquarePen, X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Account } from "../account/account";
import { DeviceList } from "../devices/device-list";
import { ThreadList } from "../threads/thread-list";
import { buttonClass, IconButton } from "../ui/button";
import { Logo } from "../ui/logo";
import { useHasThreeColumns } from "../ui/media";

function Sidebar({ closeButton }: { closeButton?: ReactNode }): ReactNode {
  return (
    <nav aria-label="Main" className="flex h-full w-66 shrink-0 flex-col border-r bg-panel">
      <div className="flex h-13 shrink-0 items-center justify-between pr-3 pl-4.5">
        <Logo className="text-base" />
        {closeButton}
      </div>
      <Link to="/" className={`${buttonClass("plain")} mx-3`}>
        <SquarePen /> New chat
      </Link>
      <DeviceList />
      <ThreadList />
      <Account />
    </nav>
  );
}

function Drawer(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <Dialog.Root open={isOpen} onOpenChange={setOpen}>
      <Dialog.Trigger asChild>
        <IconButton label="Menu" icon={Menu} className="-ml-1.5" />
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 bg-scrim" />
        <Dialog.Content
          aria-describedby={undefined}
          className="fixed inset-y-0 left-0 shadow-xl"
          onClick={({ target }) => target instanceof Element && target.closest("a") && setOpen(false)}
        >
          <Dialog.Title className="sr-only">Menu</Dialog.Title>
          <Sidebar closeButton={<IconButton label="Close" icon={X} onClick={() => setOpen(false)} />} />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function Shell(): ReactNode {
  return (
    <div className="flex h-dvh">
      <a href="#page" className="fixed -top-20 left-3 z-10 rounded-lg border bg-raised p-2 focus:top-3">
        Skip to the page
      </a>
      {useHasThreeColumns() && <Sidebar />}
      <main id="page" className="flex min-w-0 grow flex-col">
        <Outlet />
      </main>
    </div>
  );
}

/** The top of a page. Every page has one, since it holds the way to the drawer. */
export function PageHeader({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <header className="flex h-13 shrink-0 items-center gap-2 border-b px-4">
      <title>{`${title} · Tapwright`}</title>
      {!useHasThreeColumns() && <Drawer />}
      <h1 className="grow truncate font-medium">{title}</h1>
      {children}
    </header>
  );
}
