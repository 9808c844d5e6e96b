import "./no-eval";
import "./styles.css";
import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { meQuery } from "./account/queries";
import { SignIn } from "./account/sign-in";
import { queries } from "./api/client";
import { router } from "./routes/router";
import { Trouble } from "./shell/trouble";

function Console(): ReactNode {
  const me = useQuery(meQuery);
  if (me.data) return <RouterProvider router={router} />;
  if (me.data === null) return <SignIn />;
  return (
    me.error && (
      <main className="flex h-dvh">
        <Trouble error={me.error} />
      </main>
    )
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <Console />
    </QueryClientProvider>
  </StrictMode>,
);
