// What stands in for a page that cannot be shown.

import { Link } from "@tanstack/react-router";
import { SearchX, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Button, buttonClass } from "../ui/button";
import { Empty } from "../ui/empty";
import { PageHeader } from "./shell";

export function Trouble({ error }: { error: unknown }): ReactNode {
  return (
    <Empty icon={Unplug} title="This page could not be shown">
      <p>{error instanceof Error ? error.message : String(error)}</p>
      <Button onClick={() => location.reload()}>Reload</Button>
    </Empty>
  );
}

export function MissingPage(): ReactNode {
  return (
    <>
      <PageHeader title="Not found" />
      <Empty icon={SearchX} title="There is nothing here">
        <p>It may have been deleted, or belong to someone else.</p>
        <Link to="/" className={buttonClass("plain")}>
          Start a chat
        </Link>
      </Empty>
    </>
  );
}

export function FailedPage({ error }: { error: unknown }): ReactNode {
  return (
    <>
      <PageHeader title="Something went wrong" />
      <Trouble error={error} />
    </>
  );
}
