// Pictures of a device's screen: one request at a time, and none while the page is hidden.

import { useEffect, useEffectEvent, useState } from "react";
import { api, dataOf } from "../api/client";

const PAUSE_MS = { busy: 200, idle: 1000, failed: 3000 };

export interface Screen {
  /** The newest picture. It is out of date if there is an `error`. */
  url?: string;
  error?: Error;
}

export function useScreen(id: string, isBusy: boolean): Screen {
  const [screen, setScreen] = useState<Screen>({});
  const usualPause = useEffectEvent(() => (isBusy ? PAUSE_MS.busy : PAUSE_MS.idle));

  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    let timer: number | undefined;

    async function look(): Promise<void> {
      if (document.hidden) {
        document.addEventListener("visibilitychange", look, { once: true, signal });
        return;
      }
      const began = performance.now();
      let pause = usualPause();
      try {
        const request = api.GET("/v1/devices/{id}/screen", {
          params: { path: { id } },
          parseAs: "blob",
          signal,
        });
        const picture = await dataOf(request);
        if (signal.aborted) return;
        setScreen({ url: URL.createObjectURL(picture) });
      } catch (error) {
        if (signal.aborted) return;
        setScreen(({ url }) => ({ url, error: error as Error }));
        pause = PAUSE_MS.failed;
      }
      // A picture waits in the same queue as actions, so a slow device is left alone at least as long.
      timer = window.setTimeout(look, Math.max(pause, Math.min(performance.now() - began, PAUSE_MS.failed)));
    }

    void look();
    return () => {
      ending.abort();
      clearTimeout(timer);
    };
  }, [id]);

  const { url } = screen;
  useEffect(() => (url ? () => URL.revokeObjectURL(url) : undefined), [url]);
  return screen;
}
