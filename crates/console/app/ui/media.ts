import { useSyncExternalStore } from "react";

function mediaHook(query: string): () => boolean {
  const media = matchMedia(query);
  const subscribe = (notify: () => void): (() => void) => {
    media.addEventListener("change", notify);
    return () => media.removeEventListener("change", notify);
  };
  return () => useSyncExternalStore(subscribe, () => media.matches);
}

/** From Tailwind's `md`: the screen fits beside the chat. */
export const useHasTwoColumns = mediaHook("(width >= 48rem)");
/** The sidebar fits beside both. */
export const useHasThreeColumns = mediaHook("(width >= 72rem)");
