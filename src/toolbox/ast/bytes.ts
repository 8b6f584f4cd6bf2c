// A rewrite works on one character for each byte, so that offsets are ast-grep's and untouched bytes stay as they are.

/** Stands for a line break inside a string while indentation is changed. No byte decodes to it. */
export const FIXED_BREAK = "\u0100";

export function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function toBuffer(bytes: string): Buffer {
  return Buffer.from(bytes.replaceAll(FIXED_BREAK, "\n"), "latin1");
}

export function asText(bytes: string): string {
  return toBuffer(bytes).toString();
}
