// Turns the pieces inside an element into lines, or into the words of a name.

import { tidy } from "../dom";
import type { Entry } from "./entry";
import { isRow, Line, type Piece, type Run, State } from "./line";
import { hasOneReading, isRestless, steadyFirstLabel } from "./ticking";

const SEPARATORS = /^[|·•,/.]+$/;
const DIGIT = /\d/;

export function holdsTarget(pieces: readonly Piece[]): boolean {
  return pieces.some((piece) => piece instanceof Line && piece.holdsTarget);
}

/** Beside a control, numbers in different elements keep apart: one may be a clock, and one an id. */
function startsAnotherNumber(text: string, last: Run, next: Run): boolean {
  const isSpaced = /\s$/.test(text) || /^\s/.test(next.text);
  return isSpaced && DIGIT.test(next.text) && DIGIT.test(text) && last.holder !== next.holder;
}

export function toLines(owner: Entry, pieces: readonly Piece[]): Line[] {
  const lines: Line[] = [];
  const besideControl = pieces.length > 1 && holdsTarget(pieces);
  let [text, ordinal, restless] = ["", 0, false];
  let first: Run | null = null;
  let last: Run | null = null;
  const end = (): void => {
    const name = first ? tidy(text) : "";
    if (first && name && !(besideControl && SEPARATORS.test(name))) {
      const line = new Line(owner.textKey(ordinal++), first.node, "text", name);
      if (restless && hasOneReading(name)) line.states = State.Ticking;
      lines.push(line);
    }
    [text, first, last, restless] = ["", null, null, false];
  };
  for (const piece of pieces) {
    if (piece === null || piece instanceof Line) {
      if (text) end();
      if (piece) lines.push(piece);
      continue;
    }
    if (besideControl && last && startsAnotherNumber(text, last, piece)) end();
    text += piece.text;
    if (piece.text.trim()) {
      first ??= piece;
      last = piece;
      restless ||= isRestless(piece.holder);
    }
  }
  end();
  if (besideControl) {
    const rows = lines.filter((line) => line.holdsTarget && (isRow(line) || !line.role));
    if (rows.length > 1) rows.forEach(steadyFirstLabel);
  }
  return lines;
}

function spoken(line: Line): string {
  return line.value || line.name || line.children.map(spoken).join(" ");
}

export function toWords(pieces: readonly Piece[]): string {
  let text = "";
  for (const piece of pieces) {
    if (piece instanceof Line) text += piece.role === "link" ? spoken(piece) : ` ${spoken(piece)} `;
    else text += piece?.text ?? " ";
  }
  return tidy(text);
}

export function isTicking(pieces: readonly Piece[], name: string): boolean {
  const ticks = (piece: Piece): boolean =>
    piece instanceof Line ? piece.is(State.Ticking) : piece !== null && isRestless(piece.holder);
  return pieces.some(ticks) && hasOneReading(name);
}

/** The controls among the pieces, without the text around them. */
export function controlsIn(pieces: readonly Piece[]): Line[] {
  return pieces.flatMap((piece) => {
    if (!(piece instanceof Line && piece.holdsTarget)) return [];
    return piece.is(State.Target) ? [piece] : controlsIn(piece.children);
  });
}
