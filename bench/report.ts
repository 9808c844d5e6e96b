// The results as Markdown.

import { execFileSync } from "node:child_process";
import { cpus, totalmem } from "node:os";
import { type Contestant, chromium } from "./contestants/contestant.ts";
import { tapwright } from "./contestants/tapwright.ts";
import type { Sample } from "./lane.ts";
import { LEVEL, type Row } from "./rows.ts";

export type Outcome = Sample[] | Error;
export type Outcomes = Map<Contestant, Outcome>;

export function middleOf(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1);
  return middle.reduce((sum, value) => sum + value) / middle.length;
}

const median = (outcome: Outcome | undefined): number | undefined =>
  Array.isArray(outcome) ? middleOf(outcome.map(({ value }) => value)) : undefined;

export const machine = `${cpus().length} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;

const figure = (value: number): string => value.toFixed(value < 100 ? 1 : 0);
export const tableLine = (cells: string[]): string => `| ${cells.join(" | ")} |`;

function cell(outcome: Outcome): string {
  const middle = median(outcome);
  if (outcome instanceof Error || middle === undefined) return "failed";
  return figure(middle) + (outcome.some(({ wasStale }) => wasStale) ? " †" : "");
}

export function heading(contestants: Contestant[]): string {
  const browser = execFileSync(chromium, ["--version"], { encoding: "utf8", stdio: "pipe" }).match(
    /^.*?\d+/,
  )?.[0];
  const titles = [
    "Row",
    "Runs",
    ...contestants.map(({ title }) => title),
    "Best peer ÷ ours",
    "Target",
    "Met",
  ];
  return [
    `Medians, side by side in one run: ${machine}, ${browser}, Node ${process.versions.node}.`,
    "",
    tableLine(titles),
    tableLine(titles.map((_, index) => (index ? "--:" : "---"))),
  ].join("\n");
}

/** `isMet` is undefined when the row lacks a figure that its target needs. */
export function judge({ target }: Row, outcomes: Outcomes): { ratio?: number; isMet?: boolean } {
  const ours = median(outcomes.get(tapwright));
  if (ours === undefined) return {};
  const peers = [...outcomes].flatMap(([who, outcome]) => (who === tapwright ? [] : (median(outcome) ?? [])));
  const ratio = peers.length ? Math.min(...peers) / ours : undefined;
  if ("most" in target) return { ratio, isMet: ours <= target.most };
  return ratio === undefined ? {} : { ratio, isMet: ratio >= target.ratio };
}

export function line(row: Row, repeats: number, outcomes: Outcomes): string {
  const { target, unit } = row;
  const { ratio, isMet } = judge(row, outcomes);
  const goal =
    "most" in target ? `≤ ${target.most} ${unit}` : target === LEVEL ? "within 10%" : `${target.ratio}×`;
  return tableLine([
    `${row.title}, ${unit}`,
    `${repeats}`,
    ...[...outcomes.values()].map(cell),
    ratio === undefined ? "" : `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`,
    goal,
    isMet === undefined ? "" : isMet ? "yes" : "**no**",
  ]);
}

export const STALE_NOTE =
  "† At least once, the first answer did not show the result. The time includes looking again until one did.";
