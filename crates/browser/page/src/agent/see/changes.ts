// Finds what has changed since the last walk. Mutations are observed. What leaves none behind (values,
// focus, and visibility that a style sheet or an animation changed) is read again from every element.

import { Hint } from "../../channel";
import { drawnParent, shadowOf } from "../dom";
import { hooks } from "../link";
import { type Entry, entries, probes, Stale } from "./entry";
import { noteObserved } from "./observed";
import { include, page, survey } from "./page";
import { clipOf, sightOf } from "./sight";
import { noteDisturbance, noteRewrites } from "./ticking";

const EVERYTHING = {
  subtree: true,
  childList: true,
  attributes: true,
  characterData: true,
  characterDataOldValue: true,
};

export const changes = {
  /** Grows with each batch of mutations. */
  count: 0,
  /** Grows with each change of a `style` attribute. */
  restyles: 0,
  onChange: (): void => {},
};

const observer = new MutationObserver(takeRecords);
const watched = new WeakSet<Node>();
let setting = "";

function spoil(node: Node | null, how: Stale): void {
  let known = node instanceof ShadowRoot ? node.host : node;
  while (known && !entries.has(known)) known = drawnParent(known);
  // A host's children are drawn in its slots, so what is between must be read again too.
  const isHost = known instanceof Element && shadowOf(known) !== null;
  if (known) entries.get(known)?.spoil(isHost ? Stale.Wholly : how);
}

function restyle(near: Node): void {
  const root = near.getRootNode();
  spoil(root instanceof ShadowRoot ? root : document.documentElement, Stale.Wholly);
}

function isSheet(node: Node | null): boolean {
  return node instanceof HTMLStyleElement || (node instanceof HTMLLinkElement && node.rel === "stylesheet");
}

function takeRecords(records: MutationRecord[]): void {
  if (records.length === 0) return;
  for (const { type, target, addedNodes, removedNodes, attributeName } of records) {
    if (isSheet(target) || isSheet(target.parentNode)) restyle(target);
    else if (type === "attributes")
      spoil(attributeName === "slot" ? target.parentNode : target, Stale.Wholly);
    else spoil(type === "childList" ? target : target.parentNode, Stale.Itself);
    if (attributeName === "style") changes.restyles += 1;
    for (const added of addedNodes) {
      // It may have changed while it was out of the document.
      entries.get(added)?.spoil(Stale.Wholly);
      if (isSheet(added)) restyle(target);
    }
    if ([...removedNodes].some(isSheet)) restyle(target);
  }
  noteRewrites(records);
  changes.count += 1;
  changes.onChange();
}

export function flushMutations(): void {
  takeRecords(observer.takeRecords());
}

/** Observing starts with the first walk, so that it costs a loading page nothing. */
export function watchRoot(root: Document | ShadowRoot): void {
  if (!page.roots.has(root)) include(root);
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, EVERYTHING);
  root.addEventListener("load", ({ target }) => isSheet(target as Node) && restyle(target as Node), true);
  root.addEventListener("slotchange", ({ target }) => spoil(target as Node, Stale.Wholly), true);
  root.addEventListener("scroll", noteDisturbance, { capture: true, passive: true });
}

export function watchHints(): void {
  hooks.onHint = (about, what) => {
    if (what === Hint.Restyled) restyle(document);
    else if (what === Hint.Observes) noteObserved(about as Element);
    else if (entries.has(about instanceof ShadowRoot ? about.host : about)) spoil(about, Stale.Wholly);
  };
}

function sweep(entry: Entry): void {
  if (entry.stale === Stale.Wholly) return;
  const { element, sight, overflow, clip } = entry;
  if (sightOf(element) !== sight || clipOf(element, overflow) !== clip) entry.spoil(Stale.Wholly);
  else for (const child of entry.children) sweep(child);
}

/**
 * Marks as stale every entry below `root` whose lines may no longer be true. `restyled` is false
 * only where the browser has said that it computed no style and no layout since the last look.
 */
export function findChanges(root: Entry, restyled: boolean): void {
  const { focused, generated, labels } = page;
  flushMutations();
  survey();
  const now = `${innerWidth} ${innerHeight} ${document.baseURI.split("#")[0]} ${document.designMode}`;
  if (now !== setting) root.spoil(Stale.Wholly);
  setting = now;
  const itself = (element: Element | null): void => {
    if (element) entries.get(element)?.spoil(Stale.Itself);
  };
  if (focused !== page.focused) [focused, page.focused].forEach(itself);
  for (const element of [...generated.keys(), ...page.generated.keys()]) {
    if (generated.get(element)?.join("\n") !== page.generated.get(element)?.join("\n")) itself(element);
  }
  for (const control of page.labels.keys()) if (!labels.has(control)) itself(control);
  for (const [entry, { read, last }] of probes) {
    if (!entry.element.isConnected) probes.delete(entry);
    else if (read() !== last) entry.spoil(Stale.Wholly);
  }
  if (restyled) sweep(root);
}
