/**
 * The part of `text` from `offset` on, `limit` long. A cut inside a surrogate pair moves past it, at either end,
 * so that each page is valid Unicode and consecutive pages still rebuild the text exactly.
 */
export function slice(text: string, offset: number, limit: number): { text: string; start: number; end: number } {
  const [start, end] = [boundary(text, offset), boundary(text, offset + limit)];
  return { text: text.slice(start, end), start, end };
}

function boundary(text: string, at: number): number {
  if (at >= text.length) return text.length;
  return at > 0 && (text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at;
}

export interface Page {
  text: string;
  start: number;
  end: number;
  /** Of the whole text. */
  length: number;
}

/** The same for a text in pieces, none of which ends inside a surrogate pair. */
export function pageOf(pieces: Iterable<string>, offset: number, limit: number): Page {
  let [kept, keptFrom, length] = ["", 0, 0];
  for (const piece of pieces) {
    if (length + piece.length <= offset) keptFrom += piece.length;
    else if (length < offset + limit) kept += piece;
    length += piece.length;
  }
  const { text, start, end } = slice(kept, offset - keptFrom, limit);
  return { text, start: keptFrom + start, end: keptFrom + end, length };
}
