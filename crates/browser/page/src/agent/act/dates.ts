// Reads dates and times as people write them, into the form that an input of each type takes.

import { quote, Refusal } from "../refusal";

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const WEEKDAY = /\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*/;
const CLOCK = /(?:t|\bat\b|\b)\s*(\d{1,2})(?::(\d\d)(?::(\d\d))?\s*([ap])?|\s*([ap]))(?:\.?m\.?)?$/;
const EXAMPLES: Record<string, string> = {
  date: "2027-03-14",
  month: "2027-03",
  week: "2027-W11",
  time: "14:30",
  "datetime-local": "2027-03-14 14:30",
};

export function isCalendarType(type: string): boolean {
  return type in EXAMPLES;
}

function padded(...parts: (number | string | undefined)[]): string[] {
  return parts.flatMap((part) => (part === undefined ? [] : [String(Number(part)).padStart(2, "0")]));
}

function readTime(text: string): string {
  const [, hours, minutes = "0", seconds, half = CLOCK.exec(text)?.[5]] = CLOCK.exec(text) ?? [];
  if (!hours || (half && Number(hours) > 12)) return "";
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : hours;
  return padded(hour, minutes, seconds === "00" ? undefined : seconds).join(":");
}

function readDate(written: string, withDay: boolean): string {
  const text = written.replace(WEEKDAY, "").replace(/(?<=\d)(st|nd|rd|th)\b|\bof\b/g, " ");
  const numbers = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.match(/\d+/g) ?? [];
  const word = /[a-z]+/.exec(text)?.[0];
  const yearAt = numbers.findIndex((number) => number.length === 4);
  const rest = numbers.filter((_, at) => at !== yearAt).map(Number);
  if (word) rest.unshift(word.length < 3 ? 0 : MONTHS.findIndex((month) => month.startsWith(word)) + 1);
  if (yearAt < 0 || rest.length !== (withDay ? 2 : 1)) return "";
  const [first = 0, second = 0] = rest;
  if (withDay && !word && yearAt !== 0) {
    // Wherever dates are written with dots, the day comes first.
    if (first > 12 || text.includes(".")) rest.reverse();
    else if (second <= 12 && first !== second) {
      const [a, b] = [padded(first, second), padded(second, first)].map((it) =>
        [numbers[yearAt], ...it].join("-"),
      );
      throw new Refusal("value_refused", `${quote(written)} could be ${a} or ${b}. Give one of those.`);
    }
  }
  return [numbers[yearAt], ...padded(...rest)].join("-");
}

export function calendarValue(type: string, written: string): string {
  const text = written.trim().toLowerCase();
  if (!text) return "";
  const probe = Object.assign(document.createElement("input"), { type });
  if (type === "time") probe.value = /^\D/.test(text) ? "" : readTime(text);
  else if (type === "week") probe.value = text.toUpperCase();
  else if (type === "datetime-local")
    probe.value = `${readDate(text.replace(CLOCK, ""), true)}T${readTime(text)}`;
  else probe.value = readDate(text, type === "date");
  if (probe.value) return probe.value;
  throw new Refusal("value_refused", `${quote(written)} is not a ${type}. Write it like ${EXAMPLES[type]}.`);
}
