// Text that style sheets add with `::before` and `::after`. Asking every element for it would double
// the cost of a walk, so the sheets are read for the selectors that could give any.

const PSEUDO = /::?(before|after)\b/g;
const MAY_BE_WORDS = /[\p{L}\p{N}]/u;

const FOCUS_REACHES_OTHERS = /:focus-within|:user-|:has\(.*:focus|:focus[^,]*[~+]/;

/** Set once a sheet is met that may restyle one element when another loses the focus. */
export const sheets = { followFocus: false };

const bySheet = new WeakMap<CSSStyleSheet, { rules: number; selectors: string[] }>();

function collect(rules: CSSRuleList, parent: string, selectors: string[]): void {
  for (const rule of rules) {
    let scope = parent;
    if (rule instanceof CSSStyleRule) {
      scope = parent ? rule.selectorText.replaceAll("&", `:is(${parent})`) : rule.selectorText;
      sheets.followFocus ||= FOCUS_REACHES_OTHERS.test(scope);
      const content = scope.includes("::") ? rule.style.content : "";
      if (content !== "none" && !content.startsWith("url(") && MAY_BE_WORDS.test(content)) {
        selectors.push(scope.replace(/(^|[\s>+~,])(?=::)/g, "$1*").replace(PSEUDO, ""));
      }
    }
    if (rule instanceof CSSImportRule && rule.styleSheet) selectors.push(...selectorsOf(rule.styleSheet));
    else if ("cssRules" in rule) collect(rule.cssRules as CSSRuleList, scope, selectors);
  }
}

function selectorsOf(sheet: CSSStyleSheet): string[] {
  try {
    let known = bySheet.get(sheet);
    if (known?.rules !== sheet.cssRules.length) {
      known = { rules: sheet.cssRules.length, selectors: [] };
      collect(sheet.cssRules, "", known.selectors);
      bySheet.set(sheet, known);
    }
    return known.selectors;
  } catch {
    // Another origin's sheet cannot be read. A control that is left nameless is asked directly.
    sheets.followFocus = true;
    return [];
  }
}

export function generatedText(element: Element, side: "::before" | "::after"): string {
  const { content, display, visibility } = getComputedStyle(element, side);
  if (display === "none" || visibility !== "visible") return "";
  // Strings are what is drawn; those after a slash are its alternative text.
  const tokens: string[] = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const strings = tokens.slice(tokens.indexOf("/") + 1).filter((token) => token.startsWith('"'));
  const text = strings
    .map((token) => token.slice(1, -1).replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1"))
    .join("");
  const spaced = display === "inline" ? text : ` ${text} `;
  return MAY_BE_WORDS.test(text) ? spaced : "";
}

export type Generated = Map<Element, [before: string, after: string]>;

export function findGenerated(roots: Iterable<Document | ShadowRoot>): Generated {
  const found: Generated = new Map();
  for (const root of roots) {
    const selectors = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(selectorsOf);
    if (selectors.length === 0) continue;
    // `:is` forgives the selectors that only a style sheet may use.
    for (const element of root.querySelectorAll(`:is(${selectors.join()})`)) {
      if (!element.checkVisibility()) continue;
      found.set(element, [generatedText(element, "::before"), generatedText(element, "::after")]);
    }
  }
  return found;
}
