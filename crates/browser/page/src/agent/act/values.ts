// Works out how a field is to be given a value, or refuses it, without touching the page.

import { Hint } from "../../channel";
import { closest, isWithin, tidy } from "../dom";
import { hooks } from "../link";
import { quote, Refusal } from "../refusal";
import { entries } from "../see/entry";
import { isNativeField, listOptions, takesText } from "../see/fields";
import { sheets } from "../see/generated";
import { modal } from "../see/look";
import { CHECKABLE } from "../see/roles";
import { coveredBy, refuseIfDisabled } from "./aim";
import { calendarValue, isCalendarType } from "./dates";

export type Plan =
  | { how: "type"; field: HTMLElement; text: string }
  /** One character in each box of a code. */
  | { how: "spread"; field: HTMLElement; boxes: HTMLInputElement[]; text: string }
  | { how: "assign"; field: HTMLInputElement; text: string }
  | { how: "select"; field: HTMLSelectElement; options: HTMLOptionElement[] }
  | { how: "toggle"; field: Element; on: boolean }
  /** Open a list that the page draws itself, and click an option. */
  | { how: "pick"; field: Element; text: string };

const YES = /^(true|yes|on|checked|1)$/;
const NO = /^(false|no|off|unchecked|0)$/;
const WIDEST_CODE_BOX = 72;

function refuse(message: string): never {
  throw new Refusal("value_refused", message);
}

/** Whether anything can come of the focus leaving a field. */
export function mindsLeaving(field: Element): boolean {
  const hasHandler = closest(field, (it) => it.matches("[onblur], [onchange], [onfocusout]")) !== null;
  return hasHandler || sheets.followFocus || (hooks.anywhere & Hint.Leaves) !== 0;
}

export function folded(text: string): string {
  return tidy(text).normalize("NFC").toLowerCase().replaceAll("’", "'");
}

/** The one item with this label, compared ever more loosely. */
export function pickByLabel<Item>(
  items: Item[],
  wanted: string,
  ...labels: ((item: Item) => string)[]
): Item | undefined {
  for (const label of labels) {
    for (const form of [tidy, folded]) {
      const found = items.filter((item) => form(label(item)) === form(wanted));
      if (found.length > 0) return found[0];
    }
  }
  return undefined;
}

function severalLabels(value: string): string[] {
  try {
    const list: unknown = JSON.parse(value);
    if (Array.isArray(list)) return list.map(String);
  } catch {
    // It is a plain list.
  }
  return value.split(value.includes("\n") ? "\n" : /[,|]/).filter((label) => label.trim());
}

function planSelect(field: HTMLSelectElement, value: string): Plan {
  const find = (wanted: string): HTMLOptionElement | undefined =>
    pickByLabel(
      [...field.options],
      wanted,
      (it) => it.label,
      (it) => it.value,
    );
  const options = (field.multiple && !find(value) ? severalLabels(value) : [value]).map((wanted) => {
    const option =
      find(wanted) ??
      refuse(`No option is ${quote(wanted)}. There are: ${JSON.stringify(listOptions(field.options))}.`);
    const namesakes = [...field.options].filter(
      (it) => it.label === option.label && it.value !== option.value,
    );
    if (namesakes.length > 0 && option.value !== wanted) {
      const values = [option, ...namesakes].map((it) => quote(it.value)).join(", ");
      refuse(`Several options are ${quote(wanted)}. Give the value of one: ${values}.`);
    }
    return option.matches(":disabled") ? refuse(`The option ${quote(wanted)} is disabled.`) : option;
  });
  return { how: "select", field, options };
}

export function isOn(field: Element): boolean | null {
  if (field instanceof HTMLInputElement) return field.indeterminate ? null : field.checked;
  const state = field.ariaChecked ?? field.ariaPressed;
  return state === "mixed" ? null : state === "true";
}

function planToggle(field: Element, role: string, name: string, value: string): Plan {
  const word = folded(value);
  const isRadio = role.endsWith("radio");
  const on = YES.test(word) || (isRadio && word === folded(name));
  if (!on && !NO.test(word)) refuse(`A ${role} takes "true" or "false", not ${quote(value)}.`);
  if (!on && isRadio && isOn(field)) refuse("A radio button is cleared by setting another of its group.");
  return { how: "toggle", field, on };
}

/** The field and the boxes after it, if they take one character each. */
function codeBoxes(field: HTMLInputElement, count: number): HTMLInputElement[] | null {
  const isBox = (input: HTMLInputElement): boolean =>
    takesText(input) &&
    (input.maxLength === 1 || (count >= 4 && input.maxLength < 0 && input.offsetWidth < WIDEST_CODE_BOX));
  const inputsOf = (group: Element | null): HTMLInputElement[] =>
    [...(group?.querySelectorAll("input") ?? [])].filter((input) => input.type !== "hidden");
  if (count < 2 || !isBox(field)) return null;
  const all = inputsOf(closest(field, (it) => inputsOf(it).length >= count));
  const boxes = all.slice(all.indexOf(field)).slice(0, count);
  const isWholeCode = field.maxLength === 1 || (all.length === count && !field.closest("tr"));
  return boxes.length === count && isWholeCode && boxes.every(isBox) ? boxes : null;
}

function planInput(field: HTMLInputElement, value: string): Plan {
  const { type } = field;
  if (type === "file") refuse("This field takes a file. Use upload_file.");
  if (isCalendarType(type) || type === "range" || type === "color") {
    const text = isCalendarType(type) ? calendarValue(type, value) : folded(value);
    const probe = Object.assign(field.cloneNode() as HTMLInputElement, { value: text });
    const { rangeOverflow, rangeUnderflow } = probe.validity;
    const isKept =
      type === "range" ? text !== "" && Number(probe.value) === Number(text) : probe.value === text;
    if (type === "color" && !isKept) refuse("This field takes a colour such as #ff8800.");
    if (rangeOverflow || rangeUnderflow || !isKept) {
      const limits = ["min", "max", "step"].flatMap((it) =>
        field.hasAttribute(it) ? `${it} ${quote(field.getAttribute(it) ?? "")}` : [],
      );
      refuse(`${quote(value)} is outside what the field takes (${limits.join(", ") || "0 to 100"}).`);
    }
    return { how: "assign", field, text: probe.value };
  }
  if (!takesText(field as Element)) refuse("This is a button, not a field. Use tap.");
  const line = value.replace(/\n+$/, "");
  if (line.includes("\n")) refuse("This field holds one line, and the text has several.");
  const text = /^(number|email|url)$/.test(type) ? line.trim() : line;
  if (type === "number" && !/^(-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)?$/i.test(text)) {
    refuse("This field takes a number, written like 1234.5.");
  }
  const code = text.replace(/[\s-]/g, "");
  const boxes = codeBoxes(field, code.length);
  return boxes ? { how: "spread", field, boxes, text: code } : { how: "type", field, text };
}

function fieldOf(element: Element): Element {
  if (element instanceof HTMLLabelElement) return element.control ?? element;
  if (isNativeField(element) || (element as HTMLElement).isContentEditable) return element;
  // A wrapper with the role of a field often holds the real one.
  const isField = /^(combobox|textbox|searchbox|spinbutton)$/.test(element.role ?? "");
  const inner = isField ? [...element.querySelectorAll("input, textarea")] : [];
  return inner.find((it) => takesText(it) && it.checkVisibility({ opacityProperty: true })) ?? element;
}

export function planValue(element: Element, written: string): Plan {
  const field = fieldOf(element);
  const value = written.replace(/\r\n?/g, "\n");
  const { role = "", name = "" } = entries.get(element)?.line ?? {};
  refuseIfDisabled(field);
  const dialog = modal(false)?.node as Element | undefined;
  if (dialog && !isWithin(field, dialog) && !field.matches(":focus")) throw coveredBy(dialog);
  const isReadOnly = field.ariaReadOnly === "true" || (takesText(field) && field.readOnly);
  const opensList = role === "combobox" || field.ariaHasPopup === "listbox";
  if (isReadOnly && !(opensList && field.ariaReadOnly !== "true")) refuse("The field is read-only.");
  if (CHECKABLE.has(role) || field.ariaPressed !== null) return planToggle(field, role, name, value);
  if (field instanceof HTMLSelectElement) return planSelect(field, value);
  const isTypedIn = isNativeField(field) || (field as HTMLElement).isContentEditable;
  if (opensList && (isReadOnly || !isTypedIn)) return { how: "pick", field, text: value };
  if (!isTypedIn) refuse("This element takes no value. Give the ref of a field, or use tap.");
  const plan: Plan =
    field instanceof HTMLInputElement
      ? planInput(field, value)
      : { how: "type", field: field as HTMLElement, text: value };
  const most = takesText(field) && field.type !== "number" ? field.maxLength : -1;
  if (plan.how === "type" && most >= 0 && plan.text.length > most) {
    refuse(`The field takes at most ${most} characters, and the text has ${plan.text.length}.`);
  }
  return plan;
}
