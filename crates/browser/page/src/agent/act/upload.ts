// Finds the way in which an element takes a file.

import { Hint } from "../../channel";
import { closest } from "../dom";
import { hintsOf, report } from "../link";
import { Refusal } from "../refusal";
import { entries } from "../see/entry";
import { page } from "../see/page";
import { blame, target } from "./action";
import { refuseIfDisabled } from "./aim";
import { stillReadsTheSame } from "./context";

let chosen: HTMLInputElement | null = null;

function fileInputs(scope: ParentNode): HTMLInputElement[] {
  return [...scope.querySelectorAll<HTMLInputElement>("input[type=file]")];
}

function takesDrops(element: Element): boolean {
  return (hintsOf(element) & (Hint.Drop | Hint.Delegates)) === Hint.Drop || element.hasAttribute("ondrop");
}

function inputFor(key: number | null): HTMLInputElement | undefined {
  if (key === null) {
    const all = [...page.roots].flatMap(fileInputs);
    if (all.length === 1) return all[0];
    throw new Refusal(
      "value_refused",
      `The page has ${all.length} file fields. Give the ref of a field, button or drop zone.`,
    );
  }
  const aimed = target(key);
  if (!stillReadsTheSame(aimed)) throw new Refusal("changed");
  const element = aimed.element instanceof HTMLLabelElement ? aimed.element.control : aimed.element;
  if (element instanceof HTMLInputElement && element.type === "file") return element;
  const inside = fileInputs(aimed.element);
  return inside.length === 1 ? inside[0] : undefined;
}

export function planUpload({ key }: { key: number | null }): "input" | "click" | "drop" {
  chosen = inputFor(key) ?? null;
  if (chosen) refuseIfDisabled(chosen);
  if (chosen || key === null) return "input";
  const { element } = target(key);
  const isButton = /^(button|link|menuitem)$/.test(entries.get(element)?.line?.role ?? "");
  const isClicked = isButton || hintsOf(element) & Hint.Click || element.hasAttribute("onclick");
  return takesDrops(element) || !isClicked || (!isButton && closest(element, takesDrops)) ? "drop" : "click";
}

/** Watches the input that is about to be given a file: a chooser's, or else the planned one. */
export function expectFile(input = chosen): HTMLInputElement | null {
  const arrived = (): void => {
    blame();
    report("landed");
  };
  input?.addEventListener("input", arrived, { once: true, capture: true });
  // Choosing the same file twice would fire nothing.
  if (input) input.value = "";
  return input;
}
