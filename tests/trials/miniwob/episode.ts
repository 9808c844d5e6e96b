// All that a solver has: Tapwright's tools, and the text of their answers.

import type { Agent, Input } from "../../support/agent.ts";
import { type Line, parse } from "../../support/snapshot.ts";

export type Solvers = Record<string, (episode: Episode) => Promise<unknown>>;
/** An element, or the name of one. */
type Target = Line | string | RegExp | undefined;

const MOST_CALLS = 300;
/** MiniWoB++'s scoreboard and its map of clicks, which are no part of a task. */
const SCOREBOARD = /^(Last reward|Last 10 average|Time left|Episodes done):/;

export class Episode {
  /** Every call and answer, to show when an episode fails. */
  readonly transcript: string[] = [];
  instruction = "";
  /** The elements beneath the instruction, in the latest snapshot. */
  lines: Line[] = [];

  constructor(readonly agent: Agent) {}

  async call(tool: string, input: Input = {}): Promise<string> {
    if (this.transcript.length > 2 * MOST_CALLS) throw new Error(`Gave up after ${MOST_CALLS} calls`);
    this.transcript.push(`> ${tool} ${JSON.stringify(input)}`);
    const { text } = await this.agent.call(tool, input);
    this.transcript.push(text);
    return text;
  }

  #read(snapshot: string): void {
    const [, first, ...rest] = parse(snapshot);
    this.instruction ||= first?.name ?? "";
    this.lines = rest.filter(({ name, role }) => !SCOREBOARD.test(name) && role !== "canvas");
  }

  async begin(url: string): Promise<void> {
    this.#read(await this.call("open_page", { url }));
  }

  async look(): Promise<void> {
    this.#read(await this.call("snapshot"));
  }

  /** Acts and then reads the whole page, which is simpler for a script than applying the diff. */
  async act(tool: string, input: Input): Promise<void> {
    await this.call(tool, input);
    await this.look();
  }

  /** The groups of `pattern` in the instruction. */
  asks(pattern: RegExp): Groups {
    return groups(pattern, this.instruction);
  }

  /** The groups of `pattern` in the rest of the page, with a line for each element. */
  reads(pattern: RegExp): Groups {
    return groups(pattern, this.text);
  }

  get text(): string {
    return this.lines.flatMap(({ name }) => name || []).join("\n");
  }

  /** The elements with one of these roles. */
  all(...roles: string[]): Line[] {
    return this.lines.filter(({ role }) => roles.includes(role));
  }

  /** The first element with this name that can be acted on. */
  find(name: string | RegExp): Line | undefined {
    const isNamed = (line: Line): boolean =>
      typeof name === "string" ? line.name === name : name.test(line.name);
    return this.lines.find((line) => line.ref && isNamed(line));
  }

  /** The nameless elements whose `hint` holds this word. */
  hinted(word: string): Line[] {
    return this.lines.filter(({ attributes }) => attributes.hint?.includes(word));
  }

  ref(target: Target): string {
    const line = typeof target === "string" || target instanceof RegExp ? this.find(target) : target;
    if (!line?.ref) throw new Error(`Nothing to act on for ${line ? `${line.role} "${line.name}"` : target}`);
    return line.ref;
  }

  tap(target: Target): Promise<void> {
    return this.act("tap", { ref: this.ref(target) });
  }

  type(target: Target, text: string | number): Promise<void> {
    return this.act("type_text", { ref: this.ref(target), text: `${text}` });
  }

  fill(...fields: [Target, string][]): Promise<void> {
    return this.act("fill_form", {
      fields: fields.map(([target, value]) => ({ ref: this.ref(target), value })),
    });
  }

  submit(): Promise<void> {
    return this.tap(this.all("button").findLast(({ name }) => name === "Submit"));
  }

  /** Types into the last field, and submits. */
  async answer(text: string | number): Promise<void> {
    await this.type(this.all("textbox", "spinbutton").at(-1), text);
    await this.submit();
  }
}

type Groups = [string, string, string, string];

function groups(pattern: RegExp, text: string): Groups {
  const found = pattern.exec(text)?.slice(1);
  if (!found) throw new Error(`${pattern} is not in ${JSON.stringify(text)}`);
  return found as Groups;
}

/** The item that `2nd` means. */
export const nth = <T>(items: T[], ordinal: string): T | undefined => items[Number.parseInt(ordinal, 10) - 1];
