/** `text` in at most `length` characters, cut between words where it has any, with `…` for the rest. */
export function clipped(text: string, length: number): string {
  if (text.length <= length) return text;
  const space = text.lastIndexOf(" ", length - 1);
  const head = text.slice(0, space > length * 0.6 ? space : length - 1);
  return `${head.replace(/[ ,;:(\ud800-\udbff-]+$/, "")}…`;
}

/** `text` with each run of spaces, line ends, control characters and direction marks as one space. */
export function oneLine(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the point
  return text.replace(/[\s\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]+/g, " ").trim();
}
