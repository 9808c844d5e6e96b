import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, dataOf } from "../api/client";
import { Button, buttonClass } from "../ui/button";
import { Command } from "../ui/command";
import { Field } from "../ui/field";
import { Logo } from "../ui/logo";
import { ErrorNotice, Notice } from "../ui/notice";

export function SignIn(): ReactNode {
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  const isLinkSpent = new URLSearchParams(location.search).get("link") === "spent";
  const next = isLinkSpent ? "/" : location.pathname + location.search;
  const options = useQuery({ queryKey: ["sign-in"], queryFn: () => dataOf(api.GET("/v1/auth/options")) });
  const signIn = useMutation({
    mutationFn: () => api.POST("/v1/auth/login", { body: { email, password } }),
    // A fresh page holds nothing of whoever was signed in before.
    onSuccess: () => (isLinkSpent ? location.replace(next) : location.reload()),
  });
  return (
    <main className="grid min-h-dvh place-items-center bg-panel p-4">
      <div className="w-full max-w-sm space-y-6">
        <Logo className="justify-center text-lg" />
        <div className="space-y-5 rounded-2xl border bg-raised p-6 shadow-xs">
          <h1 className="font-semibold text-xl tracking-tight">Sign in</h1>
          {isLinkSpent && (
            <Notice tone="warn" title="That link no longer works">
              A sign-in link works once, and only for a short time.
            </Notice>
          )}
          {options.data?.sso && (
            <a
              href={`/login/sso?${new URLSearchParams({ next })}`}
              className={`${buttonClass("primary")} w-full`}
            >
              Continue with single sign-on
            </a>
          )}
          <div className="space-y-2">
            <p className="text-soft">For a sign-in link, run this where Tapwright is running:</p>
            <Command text="tapwright login-link" />
            <p className="text-soft text-xs">
              Not on your PATH? The server's start message has its full path.
            </p>
          </div>
          <p className="flex items-center gap-3 text-soft text-xs before:grow before:border-line before:border-t after:grow after:border-line after:border-t">
            or use a password
          </p>
          <form
            className="space-y-4"
            onSubmit={(event) => {
              event.preventDefault();
              signIn.mutate();
            }}
          >
            <Field
              label="Email"
              inputMode="email"
              autoComplete="username"
              autoCapitalize="none"
              required
              value={email}
              onChange={(event) => setEmail(event.target.value)}
            />
            <Field
              label="Password"
              type="password"
              autoComplete="current-password"
              required
              value={password}
              onChange={(event) => setPassword(event.target.value)}
            />
            <ErrorNotice title="You were not signed in" error={signIn.error} />
            <Button
              type="submit"
              look={options.data?.sso ? "plain" : "primary"}
              className="w-full"
              disabled={signIn.isPending}
            >
              Sign in
            </Button>
          </form>
        </div>
      </div>
    </main>
  );
}
