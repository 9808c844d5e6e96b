// Accessible names, in the order of steps that the accname specification gives. A name that comes from
// an element's own contents is put together by the walk, which has read them already.

import { drawnChildren, NEVER_DRAWN, OPAQUE, tagOf, tidy } from "../dom";
import { isSecret } from "./fields";
import { page } from "./page";

const CAPTIONS: Record<string, string> = {
  fieldset: ":scope > legend",
  table: ":scope > caption",
  figure: ":scope > figcaption",
  svg: ":scope > title",
};
const BUTTON_DEFAULTS: Record<string, string> = { submit: "Submit", reset: "Reset", button: "" };

function embeddedValue(element: Element): string | null {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((it) => it.label).join(" ");
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (!(element instanceof HTMLInputElement)) return element.getAttribute("aria-valuetext");
  return isSecret(element) || /^(checkbox|radio|file|image)$/.test(element.type) ? "" : element.value;
}

/** The text of `node` as part of the name of `named`. Hidden parts count only inside a hidden source. */
function textOf(node: Node, named: Element, withHidden: boolean): string {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || node === named || NEVER_DRAWN.has(tagOf(node))) return "";
  const { display, visibility } = getComputedStyle(node);
  const hidden = display === "none" || visibility !== "visible" || node.ariaHidden === "true";
  if (hidden && !withHidden) return "";
  const text = embeddedValue(node) ?? (ownName(node, tagOf(node)) || contents(node, named, withHidden));
  const flows = (display === "inline" || display === "contents") && tagOf(node) !== "br";
  return flows ? text : ` ${text} `;
}

function contents(element: Element, named: Element, withHidden: boolean): string {
  const [before, after] = page.generated.get(element) ?? ["", ""];
  const children = OPAQUE.has(tagOf(element)) ? [] : drawnChildren(element);
  const text = before + children.map((child) => textOf(child, named, withHidden)).join("") + after;
  return text || (element.getAttribute("title") ?? "");
}

/** The text of the elements that one of `element`'s attributes refers to. */
export function referredText(element: Element, sources: readonly Element[] | null): string {
  const text = (source: Element): string => {
    const withHidden = !source.checkVisibility({ visibilityProperty: true }) || source.ariaHidden === "true";
    const value = source === element ? null : embeddedValue(source);
    return value ?? (ownName(source, tagOf(source)) || contents(source, element, withHidden));
  };
  return sources?.length ? tidy(sources.map(text).join(" ")) : "";
}

export function referredBy(element: Element, attribute: string): Element[] | null {
  const ids = element.getAttribute(attribute)?.split(/\s+/);
  const root = ids && (element.getRootNode() as Document | ShadowRoot);
  return ids ? ids.flatMap((id) => root?.getElementById?.(id) ?? []) : null;
}

/** What the element's own markup calls it. */
function ownName(element: Element, tag: string): string {
  const label = element.getAttribute("aria-label")?.trim();
  if (label) return label;
  if (element instanceof HTMLInputElement) {
    return element.type === "image" ? element.alt : isButton(element) ? buttonText(element) : "";
  }
  const caption = Object.hasOwn(CAPTIONS, tag) ? element.querySelector(CAPTIONS[tag] as string) : null;
  if (caption) return tag === "svg" ? caption.textContent : contents(caption, element, false);
  return tag === "img" ? (element.getAttribute("alt") ?? "") : "";
}

function isButton(input: HTMLInputElement): boolean {
  return input.type in BUTTON_DEFAULTS;
}

function buttonText(input: HTMLInputElement): string {
  return input.value || (BUTTON_DEFAULTS[input.type] ?? "");
}

/** The name that an author gave, which wins over the element's contents. */
export function givenName(element: Element, tag: string): string {
  return (
    referredText(element, referredBy(element, "aria-labelledby")) ||
    (element.getAttribute("aria-label")?.trim()
      ? ""
      : referredText(element, page.labels.get(element) ?? null)) ||
    tidy(ownName(element, tag))
  );
}

/** The name of an element that has no other. */
export function lastResortName(element: Element): string {
  const attributes = ["title", "placeholder", "aria-placeholder"];
  return tidy(attributes.map((name) => element.getAttribute(name)).find(Boolean) ?? "");
}
