// Walks the stale parts of the document, and takes the rest from memory.

import { Hint } from "../../channel";
import { drawnChildren, holdsOnlyText, NEVER_DRAWN, OPAQUE, shadowOf, tagOf, words } from "../dom";
import { hintsOf } from "../link";
import { watchRoot } from "./changes";
import { describe, type Traits } from "./describe";
import { type Entry, entries, entryOf, probes, Stale } from "./entry";
import { FIELD_TAGS, fieldFingerprint, isNativeField } from "./fields";
import { holdsTarget } from "./flow";
import { Line, type Piece, runOf, State } from "./line";
import { givenName } from "./names";
import { page } from "./page";
import { isControl, isEditingHost, roleOf } from "./roles";
import { Clip, clipOf, Sight, sightOf } from "./sight";
import { declaredStates } from "./states";

/** What an element takes from its ancestors. */
export enum Above {
  Pointer = 1,
  Disabled = 2,
  /** Text here belongs to a control, and names it even when it is transparent. */
  Control = 4,
  /** A list or table listens for clicks on behalf of its rows. */
  Delegating = 8,
  TextHidden = 16,
}

const HANDLERS = words(
  "onclick ondblclick onmousedown onmouseup onpointerdown oncontextmenu onmouseover ondrop",
);
const LISTS = words("ul ol table tbody");
const REACTIONS = Hint.Click | Hint.Press | Hint.Drop;
const NO_ATTRIBUTES: readonly string[] = [];
/** A listener on more than this is there for what is inside. */
const MOST_CLICKABLE_LINES = 40;

/** Frames and modal dialogs, which a look must find again without searching. */
export const notable = new Set<Entry>();

function listens(element: Element, attributes: readonly string[], inner: readonly Piece[]): boolean {
  const hints = hintsOf(element);
  if (hints & Hint.Delegates) return false;
  // An anchor that can be focused is a button, whoever listens for it.
  if (attributes.includes("tabindex") && tagOf(element) === "a") return true;
  if (!(hints & (REACTIONS | Hint.Hover)) && !attributes.some((name) => HANDLERS.has(name))) return false;
  const size = inner.reduce((sum, piece) => sum + (piece instanceof Line ? piece.size : 0), 0);
  return size <= ((hints & ~(Hint.Observes | Hint.Leaves)) === Hint.Hover ? 2 : MOST_CLICKABLE_LINES);
}

function watchProperties(entry: Entry, tag: string, isLabelled: boolean): void {
  const { element } = entry;
  const read = (): string => {
    if (isNativeField(element)) return fieldFingerprint(element) + givenName(element, tag);
    const field = element instanceof HTMLLabelElement ? element.control : null;
    if (!isNativeField(field)) return givenName(element, tag);
    return `${sightOf(field)}${field.matches(":disabled")}${fieldFingerprint(field)}${givenName(field, tag)}`;
  };
  if (isLabelled || tag === "label" || FIELD_TAGS.has(tag)) probes.set(entry, { read, last: read() });
}

function walkChildren(
  entry: Entry,
  tag: string,
  style: CSSStyleDeclaration,
  above: number,
  wholly: boolean,
): Piece[] {
  const { element } = entry;
  const pieces: Piece[] = [];
  if (OPAQUE.has(tag)) return pieces;
  const showsText = !(above & Above.TextHidden) && !(tag === "details" && !element.hasAttribute("open"));
  const add = (text: string | undefined, node?: Node): void => {
    const isShown = text && showsText && (above & Above.Control || !text.trim() || style.fontSize !== "0px");
    if (isShown) pieces.push(runOf(element, text, node));
  };
  const generated = page.generated.get(element);
  add(generated?.[0]);
  if (holdsOnlyText(element, tag)) add(element.textContent);
  else {
    const root = shadowOf(element);
    if (root) watchRoot(root);
    for (const child of drawnChildren(element)) {
      const below = entries.get(child) ?? (child instanceof Element ? entryOf(child) : null);
      if (below) {
        below.parent = entry;
        if (wholly || below.stale !== Stale.No) walk(below, above, wholly);
        if (below.sight !== Sight.Gone || !NEVER_DRAWN.has(tagOf(child))) entry.children.push(below);
        for (const piece of below.pieces) pieces.push(piece);
      } else if (child instanceof Text) add(child.data, child);
    }
  }
  add(generated?.[1]);
  return pieces;
}

/** Authors hide small controls from screen readers, such as a spinner's arrows, that still take clicks. */
function isPointerOnly(element: Element, above: number): boolean {
  if (
    above & (Above.Pointer | Above.Control) ||
    isNativeField(element) ||
    element.querySelector(":scope > :not(svg) > *")
  )
    return false;
  return (
    listens(element, element.hasAttribute("href") ? NO_ATTRIBUTES : element.getAttributeNames(), []) ||
    getComputedStyle(element).cursor === "pointer"
  );
}

function isLeftOut(element: Element, attributes: readonly string[], above: number): boolean {
  return attributes.some(
    (name) =>
      name === "inert" ||
      (name === "aria-hidden" && element.ariaHidden === "true" && !isPointerOnly(element, above)) ||
      (name === "hidden" && element.getAttribute(name) === "until-found"),
  );
}

function read(entry: Entry, above: number, wholly: boolean): readonly Piece[] {
  const { element, sight } = entry;
  const tag = tagOf(element);
  const attributes = element.hasAttributes() ? element.getAttributeNames() : NO_ATTRIBUTES;
  if (NEVER_DRAWN.has(tag) || isLeftOut(element, attributes, above)) return [];
  if (tag === "br") return [null];

  const style = getComputedStyle(element);
  const { display } = style;
  const isPage = tag === "body" || tag === "html";
  const declares = attributes.includes("role") || attributes.includes("contenteditable");
  const role = isPage && isEditingHost(element) ? "textbox" : roleOf(element, tag, declares);
  const control = isControl(role);
  const mayClip = !isPage && !control && display !== "inline" && display !== "table-row" && !OPAQUE.has(tag);
  entry.overflow = mayClip ? style.overflow : "visible";
  const usesAria = attributes.some((name) => name.startsWith("aria-"));
  watchProperties(entry, tag, attributes.includes("aria-labelledby") || page.labels.has(element));
  entry.clip = clipOf(element, entry.overflow);
  if (entry.clip === Clip.Shut) return [];

  let states = declaredStates(element, attributes) | (entry.clip === Clip.Scrolls ? State.Scrollable : 0);
  if (above & Above.Disabled || (control && element.matches(":disabled"))) states |= State.Disabled;
  // Inside a control the pointer's shape says nothing new.
  const pointer = control || above & Above.Control ? true : style.cursor === "pointer";
  const delegates = LISTS.has(tag) && listens(element, attributes, []);
  const isItem = role === "listitem" || role === "row";
  let below = (pointer ? Above.Pointer : 0) | (states & State.Disabled ? Above.Disabled : 0);
  below |= control && role !== "treeitem" ? Above.Control : above & Above.Control;
  below |= delegates ? Above.Delegating : isItem ? 0 : above & Above.Delegating;
  if (sight === Sight.Boxless) below |= above & Above.TextHidden;
  else if (sight === Sight.Unseen || (sight === Sight.Faded && !(below & Above.Control)))
    below |= Above.TextHidden;

  const inner = walkChildren(entry, tag, style, below, wholly);
  if (below & Above.TextHidden && !(control && sight === Sight.Faded)) return inner;
  const reacts =
    !isPage &&
    !delegates &&
    !(above & Above.Control) &&
    ((pointer && !(above & Above.Pointer)) ||
      (isItem && (above & Above.Delegating) !== 0 && !holdsTarget(inner)) ||
      role === "canvas" ||
      listens(element, attributes, inner));
  const traits: Traits = { tag, role, display, states, usesAria, reacts };
  if (role === "iframe" || states & State.Modal || tag === "dialog") notable.add(entry);
  return describe(entry, traits, inner);
}

export function walk(entry: Entry, above: number, wholly: boolean): void {
  const sight = sightOf(entry.element);
  const everything = wholly || entry.stale === Stale.Wholly || sight !== entry.sight;
  entry.stale = Stale.No;
  entry.children = [];
  entry.line = null;
  entry.overflow = "visible";
  entry.clip = Clip.None;
  probes.delete(entry);
  entry.sight = sight;
  entry.pieces = entry.sight === Sight.Gone ? [] : read(entry, above, everything);
}
