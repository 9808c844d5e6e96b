// Decides what one element is in the snapshot: a control, a structure, a group, or only its text.

import { tagOf, tidy, words } from "../dom";
import type { Entry } from "./entry";
import { describeField, FIELD_TAGS, isNativeField } from "./fields";
import { controlsIn, holdsTarget, isTicking, toLines, toWords } from "./flow";
import { generatedText } from "./generated";
import { Line, type Piece, runOf, State } from "./line";
import { givenName, lastResortName } from "./names";
import { page } from "./page";
import { FIELDS, isControl, isEditingHost, NAMED_BY_CONTENT, NEEDS_NAME } from "./roles";
import { describeMarkup } from "./states";

/** What the walk has found out about an element. */
export interface Traits {
  tag: string;
  role: string;
  display: string;
  states: number;
  /** It has attributes that could name it. */
  usesAria: boolean;
  /** A listener or the pointer's shape says that it reacts, though its role does not. */
  reacts: boolean;
}

const CAPTIONED = words("img svg table fieldset figure input select textarea meter progress output");
/** These mean something even when they are empty. */
const KEPT_EMPTY = words("cell gridcell columnheader iframe canvas video audio progressbar meter dialog");
/** These add nothing to a lone control. */
const WRAPPERS = words("cell gridcell listitem");
const MOST_CLICKABLE_NAME_CHARS = 120;
const WORD = /[\p{L}\p{N}]/u;

/** For a control that nothing names, the words that its author used for it. */
function clue(element: Element): string {
  const icon = element.querySelector("[class*=icon], [class*=fa-], [data-icon], [data-testid], img");
  const from = (source: Element | null, names: string[]): string | undefined =>
    names.map((name) => source?.getAttribute(name)).find(Boolean) ?? undefined;
  const text =
    from(element, ["name", "data-testid", "id"]) ??
    from(icon, ["data-icon", "data-testid", "class"]) ??
    from(element, ["class"]) ??
    from(icon ?? element, ["src"])?.replace(/^data:.*|^.*\//s, "");
  return tidy(text ?? "").slice(0, 40);
}

function fillControl(line: Line, element: Element, pieces: readonly Piece[]): void {
  if (FIELDS.has(line.role) && !isNativeField(element)) {
    const editable = isEditingHost(element);
    if (editable) line.states |= State.Editable;
    const nested = editable ? [] : controlsIn(pieces);
    if (nested.length === 0)
      line.value = editable ? (element as HTMLElement).innerText.trim() : toWords(pieces);
    line.adopt(nested);
    return;
  }
  const text = toWords(pieces);
  if (!line.name && isTicking(pieces, text)) line.states |= State.Ticking;
  if (!line.name) line.name = text;
  else if (WORD.test(text) && !line.name.toLowerCase().includes(text.toLowerCase())) line.note("text", text);
  line.adopt(controlsIn(pieces));
}

function fillStructure(line: Line, entry: Entry, pieces: readonly Piece[]): void {
  let children = toLines(entry, pieces);
  const [only] = children;
  const isPlain = only?.role === "text" && children.length === 1;
  if (line.name) {
    if (only?.role === "text" && only.name === line.name) children.shift();
  } else if (isPlain && (line.role !== "clickable" || only.name.length <= MOST_CLICKABLE_NAME_CHARS)) {
    [line.name, children] = [only.name, []];
    line.states |= only.states;
  } else if (line.role === "heading" && !(children.length === 1 && only?.role === "link")) {
    [line.name, children] = [toWords(pieces), controlsIn(pieces)];
  } else if (line.role === "clickable" && !holdsTarget(pieces)) {
    const text = toWords(pieces);
    if (text.length <= MOST_CLICKABLE_NAME_CHARS) [line.name, children] = [text, []];
  }
  line.adopt(children);
}

/** An element with no line of its own. It still ends a line of text, or groups text with controls. */
function plain(entry: Entry, display: string, pieces: Piece[]): readonly Piece[] {
  if (display === "inline" || display === "contents" || display.startsWith("ruby")) {
    const groups = pieces.length > 1 && pieces.some((it) => it instanceof Line && it.role === "button");
    if (!groups) return pieces;
  } else if (display.startsWith("inline") && !pieces.some((piece) => piece instanceof Line)) {
    const gap = runOf(entry.element, " ");
    return [gap, ...pieces, gap];
  }
  const lines = toLines(entry, pieces);
  if (lines.length > 1 && holdsTarget(lines))
    return [new Line(entry.key, entry.element, "", "").adopt(lines)];
  return lines.length > 0 ? lines : [null];
}

/** A label's words are its field's name already. Where the field is hidden, the label stands for it. */
function label(entry: Entry, traits: Traits, pieces: Piece[]): readonly Piece[] | null {
  const { control } = entry.element as HTMLLabelElement;
  if (!control || !isNativeField(control)) return null;
  if (control.checkVisibility({ visibilityProperty: true }) && control.ariaHidden !== "true") {
    return givenName(control, tagOf(control)).includes(toWords(pieces.filter((it) => !(it instanceof Line))))
      ? [null, ...controlsIn(pieces), null]
      : null;
  }
  if (!/^(checkbox|radio|file)$/.test(control.type)) return null;
  const line = new Line(entry.key, entry.element, control.type === "file" ? "button" : control.type, "");
  line.states = traits.states | State.Target | (control.matches(":disabled") ? State.Disabled : 0);
  fillControl(line, entry.element, pieces);
  describeField(line, control);
  entry.line = line;
  return [line];
}

function isRedundant(traits: Traits, pieces: readonly Piece[]): boolean {
  if ((traits.states & ~State.Disabled) !== 0 || (traits.role && !WRAPPERS.has(traits.role))) return false;
  const lines = pieces.filter((piece) => piece instanceof Line || piece?.text.trim());
  const [only] = lines;
  return lines.length === 1 && only instanceof Line && only.is(State.Target);
}

export function describe(entry: Entry, traits: Traits, pieces: Piece[]): readonly Piece[] {
  const { element } = entry;
  const { tag, usesAria, display } = traits;
  const asLabel = tag === "label" && !traits.role ? label(entry, traits, pieces) : null;
  if (asLabel) return asLabel;

  const isField = FIELD_TAGS.has(tag) && isNativeField(element);
  const movesOrScrolls = (traits.states & (State.Scrollable | State.Draggable)) !== 0;
  const isTarget = isControl(traits.role) || isField || traits.reacts || movesOrScrolls;
  if (!isTarget && !traits.role && !usesAria) return plain(entry, display, pieces);
  if (isRedundant(traits, pieces)) return pieces;

  const name = usesAria || CAPTIONED.has(tag) || page.labels.has(element) ? givenName(element, tag) : "";
  if (!isTarget && (!traits.role || (NEEDS_NAME.has(traits.role) && !name && tag !== "img"))) {
    if (!name || toWords(pieces)) return plain(entry, display, pieces);
    return [runOf(element, ` ${name} `)];
  }
  const role = traits.role || (traits.reacts ? "clickable" : "group");
  const line = new Line(entry.key, element, role, name);
  line.states = isTarget ? traits.states | State.Target : traits.states & ~State.Disabled;
  if (element === page.focused && isTarget) line.states |= State.Focused;
  if (NAMED_BY_CONTENT.has(role) || FIELDS.has(role)) fillControl(line, element, pieces);
  else fillStructure(line, entry, pieces);
  if (!line.name && (line.size === 1 || isControl(role))) line.name = lastResortName(element);
  if (isField) describeField(line, element);
  describeMarkup(line, element, tag, usesAria);

  if (!line.name && line.size === 1) {
    if (!isTarget) return KEPT_EMPTY.has(role) ? [line] : tag === "img" ? [] : [null];
    line.name = tidy(generatedText(element, "::before") + generatedText(element, "::after"));
    if (!line.name && line.attributes.length === 0) line.note("hint", clue(element));
  }
  entry.line = line;
  return [line];
}
