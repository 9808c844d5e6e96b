// All the text that a person could read in an element, with its lines and columns kept.

import { drawnChildren, NEVER_DRAWN, OPAQUE, tagOf } from "../dom";
import { entryOf } from "./entry";
import { isNativeField, isSecret, shownValue } from "./fields";
import { page } from "./page";
import { Clip, clipOf, Sight, sightOf } from "./sight";

/** Text, and between it the keys of the frames whose text belongs there. */
export function prose(root: Element): (string | number)[] {
  const parts: (string | number)[] = [];
  let text = "";
  // Space is written only once text follows it, and the widest kind wins.
  let gap = "";
  const space = (kind: "" | " " | "\t" | "\n"): void => {
    if (gap !== "\n" && kind)
      gap = kind === "\n" ? kind : gap.trimEnd() + (gap.includes("\t") ? gap : "") + kind;
    if (gap.includes("\t")) gap = gap.replaceAll(" ", "");
  };
  const write = (words: string, keepsSpace: boolean): void => {
    const written = keepsSpace ? words : words.replace(/\s+/g, " ");
    const core = keepsSpace ? written : written.trim();
    if (!keepsSpace && written.startsWith(" ")) space(" ");
    if (core) [text, gap] = [text + gap + core, ""];
    if (!keepsSpace && written.endsWith(" ")) space(" ");
  };
  const visit = (element: Element): void => {
    const [tag, sight] = [tagOf(element), sightOf(element)];
    if (tag === "br") space("\n");
    if (sight === Sight.Gone || NEVER_DRAWN.has(tag) || element.getAttribute("hidden") === "until-found")
      return;
    const { display, whiteSpaceCollapse, overflow } = getComputedStyle(element);
    if (element !== root && tag !== "body" && clipOf(element, overflow) === Clip.Shut) return;
    const shows = sight <= Sight.Boxless && !element.matches("details:not([open])");
    const flows = display === "inline" || display === "contents";
    const edge = flows ? "" : display.startsWith("inline") || display === "table-cell" ? " " : "\n";
    const [before, after] = page.generated.get(element) ?? ["", ""];
    space(edge);
    if (shows) write(before, false);
    if (shows && tag.endsWith("frame")) {
      parts.push(text, entryOf(element).key);
      text = "";
    } else if (shows && isNativeField(element) && !isSecret(element)) write(shownValue(element), true);
    for (const child of OPAQUE.has(tag) ? [] : drawnChildren(element)) {
      if (child instanceof Element) visit(child);
      else if (shows && child instanceof Text) write(child.data, whiteSpaceCollapse !== "collapse");
    }
    if (shows) write(after, false);
    space(display === "table-cell" ? "\t" : edge);
  };
  visit(root);
  return [...parts, text];
}
