// What may be said of a click, given what the site saw of it.

import type { Answer, Effect } from "../support/agent.ts";
import type { Process } from "../support/scratch.ts";
import type { Press } from "./kill-site.ts";

export interface Round {
  number: number;
  victim: string;
  button: string;
  /** From the call to the kill, in ms. */
  delay: number;
  killedAt: number;
  /** Missing when the connection died with the server. */
  answer?: Answer["header"];
  stored?: Effect;
  orphans: Process[];
  /** The text of this answer and of the next. */
  told: string;
}

/** A receipt is stored before anything is sent, so the lack of one claims that nothing was. */
const storedClaim = (round: Round): Effect => round.stored ?? "none";

export function wrongsOf(round: Round, presses: Press[]): string[] {
  const { answer, victim, killedAt } = round;
  const hadSettled = presses.some(({ repliedAt = Infinity }) => repliedAt < killedAt);
  const wrongs: string[] = [];
  const claims = { receipt: storedClaim(round), ...(answer && { answer: answer.effect }) };
  for (const [source, effect] of Object.entries(claims)) {
    if (effect === "none" && presses.length > 0) wrongs.push(`the ${source} says none, and the handler ran`);
    if (effect === "confirmed" && !hadSettled)
      wrongs.push(`the ${source} says confirmed, and the page had not settled`);
    if (effect === undefined || effect === "partial")
      wrongs.push(`the ${source} gives ${effect} as its effect`);
  }
  if (presses.length > 1) wrongs.push("the click landed more than once");
  if (round.orphans.length > 0) wrongs.push("processes outlived the kill");
  if (victim !== "server") {
    if (answer?.effect !== storedClaim(round)) wrongs.push("the answer and the receipt differ");
    if (!/^! restarted/m.test(round.told)) wrongs.push("the caller was not told of the fresh start");
  }
  return wrongs;
}

export function summary(judged: { round: Round; presses: Press[] }[]): string {
  const columns: [Effect, boolean][] = [
    ["none", false],
    ["possible", false],
    ["possible", true],
    ["confirmed", true],
  ];
  const titles = columns.map(([effect, landed]) => `\`${effect}\`, ${landed ? "landed" : "did not land"}`);
  const lines = [...new Set(judged.map(({ round }) => round.victim))].sort().map((victim) => {
    const own = judged.filter(({ round }) => round.victim === victim);
    const counts = columns.map(
      ([effect, landed]) =>
        own.filter(({ round, presses }) => storedClaim(round) === effect && presses.length > 0 === landed)
          .length,
    );
    return `| ${victim} | ${own.length} | ${counts.join(" | ")} |`;
  });
  return [`| Killed | Times | ${titles.join(" | ")} |`, "|---|--:|--:|--:|--:|--:|", ...lines].join("\n");
}
