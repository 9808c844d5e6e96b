// Gives fields their values, as far as that can be done from inside the page, and reads them back.

import { Hint } from "../../channel";
import { closest, focusedElement, isWithin, tidy } from "../dom";
import { hintsOf, hooks, report } from "../link";
import { quote, Refusal } from "../refusal";
import { entries, entryOf } from "../see/entry";
import { isNativeField, isSecret, shownValue, takesText } from "../see/fields";
import { State } from "../see/line";
import { last } from "../see/look";
import { blame, target } from "./action";
import { acceptChanges, stillReadsTheSame, type Target } from "./context";
import { arm } from "./guard";
import { nextFrame } from "./settle";
import { folded, isOn, mindsLeaving, type Plan, pickByLabel, planValue } from "./values";

/** Longer text goes in at once, as a paste would. */
const MOST_KEYED_CHARS = 64;

interface Field {
  key: number;
  value: string;
}

/** As `Manner` in the driver. */
type Manner = "keyed" | "released" | "pasted";

/** What the driver must do to finish a field. */
type Step =
  | { do: "nothing" | "settle" | "click" | "pick" }
  | { do: "type"; text: string; manner: Manner; secret: boolean; commit: boolean }
  | { do: "spread"; fields: Field[] };

export interface Reading {
  outcome: "same" | "reformatted" | "lost";
  /** Absent for a password. */
  now?: string;
}

/** The fields of this action that have been started, and what each held before. */
const started = new WeakMap<Target, { plan: Plan; before: string }>();

function textOf(field: Element): string {
  if (isNativeField(field)) return shownValue(field);
  return field instanceof HTMLElement ? field.innerText : field.textContent;
}

/** The key of the focused field. */
export function focusedField(): number {
  const field = closest(focusedElement(), (it) => entries.get(it)?.line?.is(State.Target) === true);
  if (field && (isNativeField(field) || (field as HTMLElement).isContentEditable)) return entryOf(field).key;
  throw new Refusal("value_refused", "No field has the focus. Give the ref of one, or use press_key.");
}

/** Refuses up front what can be. A field after a choice is judged in its turn, as the choice may change it. */
export function checkFields({ fields }: { fields: Field[] }): { at: number; refusal: Refusal } | null {
  let [afterChoice, afterToggle] = [false, false];
  for (const [at, { key, value }] of fields.entries()) {
    const { element } = target(key);
    try {
      const { how } = planValue(element, value);
      afterChoice ||= how === "select" || how === "pick";
      afterToggle ||= how === "toggle";
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      const isDisabled = refusal.reason === "element_disabled";
      const mayChange = isDisabled
        ? afterChoice || afterToggle
        : afterChoice && element instanceof HTMLSelectElement;
      if (!mayChange) return { at, refusal };
    }
  }
  return null;
}

function listensForKeys(element: Element | null): boolean {
  if (!element) return false;
  const hasListener = (hintsOf(element) & (Hint.Keys | Hint.Delegates)) === Hint.Keys;
  return hasListener || element.matches("[onkeydown], [onkeypress], [onkeyup]");
}

/** Masks and suggestion lists need keys. For other fields, each key would only cost a render. */
function mannerOf(field: Element, text: string): Manner {
  const isMasked = listensForKeys(field) || listensForKeys(field.parentElement);
  if (text.length === 1 || (isMasked && text.length <= MOST_KEYED_CHARS)) return "keyed";
  return isMasked || hooks.anywhere & Hint.Keys ? "released" : "pasted";
}

async function focusAndSelect(field: HTMLElement): Promise<void> {
  blame();
  field.focus();
  if (!isWithin(focusedElement(), field)) {
    throw new Refusal(
      "value_refused",
      "The field does not keep the focus, so nothing was typed. Try tapping it first.",
    );
  }
  if (takesText(field)) field.select();
  else {
    getSelection()?.selectAllChildren(field);
    // Editors learn of the selection from an event.
    await nextFrame();
  }
}

function announce(field: HTMLElement, assign: () => void): Step {
  report("began");
  blame();
  field.focus();
  assign();
  report("landed");
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  return { do: "settle" };
}

export async function startField({ key, value }: Field): Promise<Step> {
  const aimed = target(key);
  if (!stillReadsTheSame(aimed)) throw new Refusal("changed");
  const plan = planValue(aimed.element, value);
  started.set(aimed, { plan, before: textOf(plan.field) });
  if (plan.how !== "type" && readField(key).outcome === "same") return { do: "nothing" };
  switch (plan.how) {
    case "toggle":
      return { do: "click" };
    case "pick":
      return { do: "pick" };
    case "spread": {
      const fields = plan.boxes.map((box, at) => ({ key: entryOf(box).key, value: plan.text.charAt(at) }));
      for (const box of fields) target(box.key);
      return { do: "spread", fields };
    }
    case "assign":
      return announce(plan.field, () => Object.assign(plan.field, { value: plan.text }));
    case "select":
      return announce(plan.field, () => {
        if (plan.field.multiple) plan.field.selectedIndex = -1;
        for (const option of plan.options) option.selected = true;
      });
    case "type": {
      const { field, text } = plan;
      if (text === "" && textOf(field).trim() === "" && !(takesText(field) && field.value))
        return { do: "nothing" };
      await focusAndSelect(field);
      acceptChanges(aimed);
      arm("keys", aimed);
      return {
        do: "type",
        text,
        manner: mannerOf(field, text),
        secret: isSecret(field),
        commit: mindsLeaving(field),
      };
    }
  }
}

/** The key of the option to click in a list that has just been opened. */
export function findOption({ value }: Field): number {
  const options = last.lines.filter((line) =>
    /^(option|menuitem(radio|checkbox)?|treeitem)$/.test(line.role),
  );
  const found = pickByLabel(options, value, (line) => line.name);
  if (found) return found.key;
  const names = options.slice(0, 30).map((line) => line.name);
  throw new Refusal(
    "value_refused",
    `no option is ${quote(value)}. There are: ${JSON.stringify(names.join(" | "))}.`,
  );
}

function compareText(wanted: string, now: string, before: string): Reading["outcome"] {
  if (now === wanted) return "same";
  const core = (text: string): string => folded(text).replace(/[^\p{L}\p{N}]/gu, "");
  if (core(now) === core(wanted) || (now !== "" && Number(now) === Number(wanted))) return "reformatted";
  const isCut = core(wanted).startsWith(core(now)) || now === wanted.slice(-1);
  return now === before || isCut ? "lost" : "reformatted";
}

/** With `commit`, the field is left and entered again, since only that fires its `change`. */
function readField(key: number, commit = false): Reading {
  const { plan, before } = started.get(target(key)) ?? {};
  if (!plan) throw new Refusal("changed");
  const { field } = plan;
  if (
    commit &&
    takesText(field) &&
    field.matches(":focus:not([role=combobox], [aria-autocomplete], [list])")
  ) {
    blame();
    field.blur();
    if (focusedElement() === document.body) field.focus();
  }
  const now = textOf(field);
  const judged = (holds: boolean, shown = now): Reading => ({ outcome: holds ? "same" : "lost", now: shown });
  switch (plan.how) {
    case "toggle":
      return judged(isOn(field) === plan.on, String(isOn(field) ?? "mixed"));
    case "select":
      return judged([...plan.field.options].every((it) => it.selected === plan.options.includes(it)));
    case "pick":
      return judged(folded(now) === folded(plan.text), tidy(now));
    case "spread":
      return judged(plan.boxes.map((box) => box.value).join("") === plan.text, "");
    default: {
      const form = isNativeField(field) ? String : tidy;
      const outcome = compareText(form(plan.text), form(now), form(before ?? ""));
      if (isSecret(field)) return { outcome: outcome === "same" ? outcome : "lost" };
      return { outcome, now: form(now) };
    }
  }
}

export function readFields({ keys, commit }: { keys: number[]; commit: boolean }): Reading[] {
  return keys.map((key) => readField(key, commit));
}

/** Arms for the Enter that submits a field, which must still have the focus. */
export function aimSubmit({ key }: { key: number }): void {
  const aimed = target(key);
  const field = started.get(aimed)?.plan.field;
  if (field instanceof HTMLElement && !isWithin(focusedElement(), field)) field.focus();
  acceptChanges(aimed);
  arm("keys", aimed);
}
