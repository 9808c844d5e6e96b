import { useMutation, useQuery } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { IconButton } from "../ui/button";
import { ErrorNotice } from "../ui/notice";
import { meQuery } from "./queries";

export function Account(): ReactNode {
  const me = useQuery(meQuery).data;
  const signOut = useMutation({
    mutationFn: () => api.POST("/v1/auth/logout"),
    onSuccess: () => location.assign("/"),
  });
  if (!me) return null;
  return (
    <div className="space-y-2 border-t p-3">
      <ErrorNotice title="You are still signed in" error={signOut.error} />
      <div className="flex items-center gap-2.5">
        <span
          aria-hidden
          className="grid size-8 shrink-0 place-items-center rounded-full bg-wash font-medium uppercase"
        >
          {[...me.email][0]}
        </span>
        <div className="min-w-0 grow">
          <p className="truncate font-medium">{me.email}</p>
          <p className="text-soft text-xs first-letter:uppercase">
            {me.role}
            {!me.mayAct && ", looks only"}
          </p>
        </div>
        <IconButton label="Sign out" icon={LogOut} onClick={() => signOut.mutate()} />
      </div>
    </div>
  );
}
