/**
 * A stable 14-character digest, to notice changes and tell names apart. It is quick on megabytes, but collisions
 * can be made on purpose, so keys that keep users or credentials apart come from `digestOf`.
 */
export function fingerprint(text: string): string {
  // Two lanes of FNV-1a, each with a shift so that high bits reach low ones.
  let first = 0x811c9dc5;
  let second = text.length;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    first = Math.imul(first ^ code, 0x01000193);
    first ^= first >>> 15;
    second = Math.imul(second ^ code, 0x5bd1e995);
    second ^= second >>> 13;
  }
  return [first, second].map((lane) => (lane >>> 0).toString(36).padStart(7, "0")).join("");
}

/** The last characters, which vary the most. */
export function shortFingerprint(text: string): string {
  return fingerprint(text).slice(-6);
}
