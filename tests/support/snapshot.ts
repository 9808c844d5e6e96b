// Reads Tapwright's snapshots and diffs from their text alone, as a model has to.

export class Line {
  readonly children: Line[] = [];
  parent?: Line;

  constructor(
    readonly depth: number,
    readonly role: string,
    readonly name: string,
    readonly ref: string | undefined,
    readonly attributes: Record<string, string>,
    readonly states: string[],
  ) {}

  /** This line and all beneath it, in reading order. */
  get all(): Line[] {
    return [this, ...this.children.flatMap((child) => child.all)];
  }

  get text(): string {
    return this.all.flatMap(({ name }) => name || []).join(" ");
  }
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const CUT = String.raw`(?: \(\+\d+ characters\))?`;
const LINE = new RegExp(String.raw`^(?:\+ )?( *)([a-z]+)(?: (${QUOTED})${CUT})?(?: \[(e\d+)\])?(.*)$`);
const TRAIT = new RegExp(String.raw` ([\w-]+)(?:=(${QUOTED})${CUT})?`, "g");

/** The elements of a snapshot, or those that a diff adds. */
export function parse(text: string): Line[] {
  const lines: Line[] = [];
  for (const written of text.split("\n")) {
    if (/^(?:[-!…]|$)/.test(written)) continue;
    const [, indent = "", role, name = '""', ref, rest = ""] = LINE.exec(written) ?? [];
    if (!role) throw new Error(`This is not a line of a snapshot: ${written}`);
    const traits = [...rest.matchAll(TRAIT)];
    const attributes = traits.flatMap(([, key, value]) => (value ? [[key, JSON.parse(value)]] : []));
    const states = traits.flatMap(([, key = "", value]) => (value ? [] : [key]));
    const line = new Line(indent.length, role, JSON.parse(name), ref, Object.fromEntries(attributes), states);
    line.parent = lines.findLast(({ depth }) => depth < line.depth);
    line.parent?.children.push(line);
    lines.push(line);
  }
  return lines;
}

export function refOf(text: string, role: string, name: string): string {
  const ref = parse(text).find((line) => line.role === role && line.name === name)?.ref;
  if (!ref) throw new Error(`No ${role} "${name}" has a ref in:\n${text}`);
  return ref;
}

/** Whether a snapshot or a diff says that `words` are on the screen now. */
export const shows = (text: string, words: string): boolean =>
  parse(text).some(({ name }) => name.includes(words));
