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
