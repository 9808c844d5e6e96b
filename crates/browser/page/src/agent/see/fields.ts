// What a form field holds. These are properties, which change with no mutation to observe.

import { tagOf, tidy, words } from "../dom";
import { type Line, State } from "./line";

export type NativeField = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const MOST_OPTIONS = 30;
export const FIELD_TAGS = words("input textarea select");
const NOT_TYPED_IN = words("button checkbox color file image radio range reset submit");
const PLAIN_TYPES = words("text search password number range checkbox radio button submit reset image");

/** "Show password" changes a field's type, and its value stays a secret. */
const secrets = new WeakSet<Element>();

export function isNativeField(element: Element | null): element is NativeField {
  return element !== null && FIELD_TAGS.has(tagOf(element)) && element instanceof HTMLElement;
}

export function takesText(element: Element): element is HTMLInputElement | HTMLTextAreaElement {
  return element instanceof HTMLInputElement
    ? !NOT_TYPED_IN.has(element.type)
    : element instanceof HTMLTextAreaElement;
}

export function isSecret(element: Element): boolean {
  if (secrets.has(element)) return true;
  if (!takesText(element)) return false;
  const secret =
    element.type === "password" ||
    element.autocomplete.includes("password") ||
    /^(disc|circle|square)$/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (secret) secrets.add(element);
  return secret;
}

export function shownValue(field: NativeField): string {
  if (field instanceof HTMLSelectElement)
    return [...field.selectedOptions].map((it) => tidy(it.label)).join(", ");
  if (field instanceof HTMLInputElement && field.files)
    return [...field.files].map((it) => it.name).join(", ");
  return takesText(field) || /^(range|color)$/.test((field as NativeField).type) ? field.value : "";
}

/** Differs whenever `describeField` could, short of a mutation. */
export function fieldFingerprint(field: NativeField): string {
  const { checked, indeterminate, validity } = field as HTMLInputElement;
  const error = validity.valid ? "" : field.matches(":user-invalid") + field.validationMessage;
  return `${checked}${indeterminate}${error}${shownValue(field)}`;
}

export function listOptions(options: Iterable<HTMLOptionElement>): string {
  const labels = [...options].filter((it) => !it.hidden).map((it) => tidy(it.label || it.value));
  const more = labels.length > MOST_OPTIONS ? ` | … ${labels.length - MOST_OPTIONS} more` : "";
  return labels.slice(0, MOST_OPTIONS).filter(Boolean).join(" | ") + more;
}

export function describeField(line: Line, field: NativeField): void {
  const secret = isSecret(field);
  if (secret) line.states |= State.Password | (field.value ? State.Filled : 0);
  else line.value = shownValue(field);
  if (field.required) line.states |= State.Required;
  if (!field.validity.valid && field.matches(":user-invalid")) {
    line.states |= State.Invalid;
    line.note("error", field.validationMessage);
  }
  if (field instanceof HTMLSelectElement) {
    if (field.multiple) line.states |= State.Multiple;
    line.note("options", listOptions(field.options));
    return;
  }
  if (takesText(field)) {
    line.states |= field.readOnly ? State.Readonly : State.Editable;
    if (!field.value && tidy(field.placeholder) !== line.name) line.note("placeholder", field.placeholder);
  }
  const input = field as NativeField;
  if (input instanceof HTMLTextAreaElement) line.note("type", "multiline");
  if (!(input instanceof HTMLInputElement)) return;
  if (!PLAIN_TYPES.has(input.type)) line.note("type", input.type);
  if (input.indeterminate) line.states |= State.Mixed;
  else if (input.checked) line.states |= State.Checked;
  line.note("min", input.min);
  line.note("max", input.max);
  if (input.list) line.note("options", listOptions(input.list.options));
}
