// The document as it is drawn: through shadow roots, closed ones included, and through slots.

/** A form's fields shadow its properties by name, even in this world, so these go to the prototype. */
function getter<Value>(owner: object, name: string): (node: Node) => Value {
  const get = Object.getOwnPropertyDescriptor(owner, name)?.get as () => Value;
  return (node) => get.call(node);
}

const firstChild = getter<Node | null>(Node.prototype, "firstChild");
const nextSibling = getter<Node | null>(Node.prototype, "nextSibling");
export const tagOf = getter<string>(Element.prototype, "localName");
const firstElement = getter<Element | null>(Element.prototype, "firstElementChild");
const parentNode = getter<Node | null>(Node.prototype, "parentNode");
const openRoot = getter<ShadowRoot | null>(Element.prototype, "shadowRoot");

export const closedRoots = new WeakMap<Node, ShadowRoot>();

export function shadowOf(element: Element): ShadowRoot | null {
  return openRoot(element) ?? closedRoots.get(element) ?? null;
}

/** Whether all that is drawn inside is its own text, which is far cheaper to read whole than by nodes. */
export function holdsOnlyText(element: Element, tag: string): boolean {
  return firstElement(element) === null && tag !== "slot" && shadowOf(element) === null;
}

export function drawnChildren(element: Element): Node[] {
  const children =
    tagOf(element) === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (children.length > 0) return children;
  for (let child = firstChild(shadowOf(element) ?? element); child; child = nextSibling(child)) {
    children.push(child);
  }
  return children;
}

export function drawnParent(node: Node): Element | null {
  const parent = parentNode(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll("slot") ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/** The nearest of `node` and its ancestors that passes `test`. */
export function closest(node: Node | null, test: (element: Element) => boolean): Element | null {
  let element = node instanceof Element ? node : node && drawnParent(node);
  while (element && !test(element)) element = drawnParent(element);
  return element;
}

export function isWithin(node: Node | null, ancestor: Element): boolean {
  return closest(node, (element) => element === ancestor) !== null;
}

function innermost(pick: (root: Document | ShadowRoot) => Element | null): Element | null {
  let element = pick(document);
  while (element) {
    const root = shadowOf(element);
    const inner = root && pick(root);
    if (!inner || inner.getRootNode() !== root) break;
    element = inner;
  }
  return element;
}

export function focusedElement(): Element | null {
  return innermost((root) => root.activeElement);
}

export interface Point {
  x: number;
  y: number;
}

export function elementAt({ x, y }: Point): Element | null {
  return innermost((root) => root.elementFromPoint(x, y));
}

export function isFrame(element: Element | null): boolean {
  return element !== null && /^(i?frame|object|embed)$/.test(tagOf(element));
}

export function tidy(text: string): string {
  return text.replace(/[\s\u200b]+/g, " ").trim();
}

export function words(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/));
}

/** Elements whose children are not content. */
export const OPAQUE = words("input textarea select img iframe frame video audio canvas progress meter embed");
export const NEVER_DRAWN = words("script style link meta template noscript head title desc defs datalist");
