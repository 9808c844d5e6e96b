// Walks the stale parts of the document, and takes the rest from memory.

import { Hint } from "../../channel";
import { drawnChildren, NEVER_DRAWN, OPAQUE, shadowOf, tagOf, words } from "../dom";
import { hintsOf } from "../link";
import { watchRoot } from "./changes";
import { describe, type Traits } from "./describe";
import { type Entry, entryOf, Stale } from "./entry";
import { fieldFingerprint, isNativeField } from "./fields";
import { holdsTarget } from "./flow";
import { Line, type Piece, State } from "./line";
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
  if (!(hints & (REACTIONS | Hint.Hover)) && !attributes.some((name) => HANDLERS.has(name))) return false;
  const size = inner.reduce((sum, piece) => sum + (piece instanceof Line ? piece.size : 0), 0);
  return size <= (hints === Hint.Hover ? 2 : MOST_CLICKABLE_LINES);
}

function probeFor(element: Element, tag: string, named: boolean, overflow: string): (() => string) | null {
  const probes: (() => unknown)[] = [];
  if (overflow !== "visible") probes.push(() => clipOf(element, overflow));
  if (isNativeField(element)) probes.push(() => fieldFingerprint(element));
  if (named || isNativeField(element)) probes.push(() => givenName(element, tag));
  if (element instanceof HTMLLabelElement) {
    probes.push(() => {
      const { control } = element;
      return isNativeField(control) && [sightOf(control), control.disabled, fieldFingerprint(control)];
    });
  }
  return probes.length > 0 ? () => probes.map((probe) => probe()).join() : null;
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
  const root = shadowOf(element);
  if (root) watchRoot(root);
  const showsText = !(above & Above.TextHidden) && !(tag === "details" && !element.hasAttribute("open"));
  const isLegible = (): boolean => (above & Above.Control) !== 0 || style.fontSize !== "0px";
  const generated = showsText ? page.generated.get(element) : undefined;
  if (generated) pieces.push({ text: generated[0], node: element });
  for (const child of drawnChildren(element)) {
    if (child instanceof Text) {
      const text = child.data;
      if (showsText && (!text.trim() || isLegible())) pieces.push({ text, node: child });
    } else if (child instanceof Element) {
      const below = entryOf(child);
      below.parent = entry;
      if (wholly || below.stale !== Stale.No) walk(below, above, wholly);
      if (below.sight !== Sight.Gone || !NEVER_DRAWN.has(tagOf(child))) entry.children.push(below);
      for (const piece of below.pieces) pieces.push(piece);
    }
  }
  if (generated) pieces.push({ text: generated[1], node: element });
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
  return listens(element, NO_ATTRIBUTES, []) || getComputedStyle(element).cursor === "pointer";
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
  const overflow = mayClip ? style.overflow : "visible";
  const usesAria = attributes.some((name) => name.startsWith("aria-"));
  const named = attributes.includes("aria-labelledby") || page.labels.has(element);
  entry.probe = probeFor(element, tag, named, overflow);
  entry.probed = entry.probe?.() ?? "";
  const clip = overflow === "visible" ? Clip.None : clipOf(element, overflow);
  if (clip === Clip.Shut) return [];

  let states = declaredStates(element, attributes) | (clip === Clip.Scrolls ? State.Scrollable : 0);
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
  const everything = wholly || entry.stale === Stale.Wholly;
  entry.stale = Stale.No;
  entry.children = [];
  entry.line = entry.probe = null;
  entry.sight = sightOf(entry.element);
  entry.pieces = entry.sight === Sight.Gone ? [] : read(entry, above, everything);
}
