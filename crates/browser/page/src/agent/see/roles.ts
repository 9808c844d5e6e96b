// An element's role: the one that it declares, or else the one that HTML-AAM gives its tag.

import { words } from "../dom";

/** Controls that their contents name. */
export const NAMED_BY_CONTENT = words(
  "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option",
);
export const FIELDS = words("textbox searchbox combobox spinbutton slider");
export const CHECKABLE = words("checkbox radio switch menuitemcheckbox menuitemradio");
/** Worth a line only when they have a name. */
export const NEEDS_NAME = words("form region group img figure");

const STRUCTURES = words(`alert alertdialog application article banner cell columnheader complementary
  contentinfo dialog feed grid gridcell heading list listbox listitem log main marquee menu menubar meter
  navigation progressbar radiogroup row rowheader search status table tablist tabpanel timer toolbar tooltip
  tree treegrid treeitem`);

const BY_TAG = new Map(
  Object.entries({
    article: "article",
    aside: "complementary",
    audio: "audio",
    button: "button",
    canvas: "canvas",
    dialog: "dialog",
    embed: "iframe",
    fieldset: "group",
    figure: "figure",
    form: "form",
    frame: "iframe",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    iframe: "iframe",
    img: "img",
    li: "listitem",
    main: "main",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    option: "option",
    output: "status",
    progress: "progressbar",
    search: "search",
    section: "region",
    summary: "button",
    svg: "img",
    table: "table",
    td: "cell",
    textarea: "textbox",
    tr: "row",
    ul: "list",
    video: "video",
  }),
);

const BY_INPUT_TYPE: Record<string, string> = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

export function isEditingHost(element: Element): boolean {
  return (element as HTMLElement).isContentEditable === true && !element.parentElement?.isContentEditable;
}

function nativeRole(element: Element, tag: string): string {
  switch (tag) {
    case "a":
      return element.hasAttribute("href") ? "link" : "";
    case "input": {
      const input = element as HTMLInputElement;
      return BY_INPUT_TYPE[input.type] ?? (input.list ? "combobox" : "textbox");
    }
    case "select": {
      const select = element as HTMLSelectElement;
      return select.multiple || select.size > 1 ? "listbox" : "combobox";
    }
    case "th": {
      const scope = element.getAttribute("scope");
      const headsRow = scope ? scope.startsWith("row") : element.parentElement?.querySelector(":scope > td");
      return headsRow ? "rowheader" : "columnheader";
    }
    case "header":
    case "footer":
      if (element.closest("article, aside, main, nav, section, dialog")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    default:
      return BY_TAG.get(tag) ?? "";
  }
}

export function isControl(role: string): boolean {
  return NAMED_BY_CONTENT.has(role) || FIELDS.has(role) || role === "treeitem";
}

/** Empty for an element that is only a box or a stretch of text. */
export function roleOf(element: Element, tag: string, declares: boolean): string {
  const native = nativeRole(element, tag);
  if (!declares || native === "iframe") return native;
  for (const role of (element.getAttribute("role") ?? "").toLowerCase().split(" ")) {
    if (isControl(role) || STRUCTURES.has(role) || NEEDS_NAME.has(role)) return role;
    if (role === "image") return "img";
    if (role === "none" || role === "presentation") return isControl(native) ? native : "";
  }
  return native || (element.hasAttribute("contenteditable") && isEditingHost(element) ? "textbox" : "");
}
