/** Literal text, or the name of a meta-variable. */
export type Piece = string | { name: string };

const VARIABLE = /\\\$|\${1,3}([A-Z_][A-Z0-9_]*)(?![\w])|\$\$\$/g;

/** Splits a replacement into meta-variables, each between two texts. Throws for one that the pattern gives no value. */
export function parseTemplate(replacement: string, pattern: string): Piece[] {
  const captured = [...new Set(variablesIn(pattern))].filter(isCapturing);
  const text = replacement.replaceAll("\r\n", "\n");
  const pieces: Piece[] = [];
  let at = 0;
  for (const { 0: written, 1: name = "", index } of text.matchAll(VARIABLE)) {
    if (written !== "\\$" && !captured.includes(name)) {
      throw new Error(
        `The replacement uses ${written}, which the pattern does not capture (it captures ${captured.join(", ") || "nothing"}). ` +
          "Write \\$ for a plain dollar sign.",
      );
    }
    pieces.push(text.slice(at, index), name ? { name } : "$");
    at = index + written.length;
  }
  return [...pieces, text.slice(at)];
}

/** Gives each `$_` and bare `$$$` a name, so that ast-grep tells what they matched. */
export function nameWildcards(pattern: string): string {
  return pattern.replace(VARIABLE, (written, name: string | undefined, at: number) =>
    written === "\\$" || isCapturing(name ?? "") ? written : `${written.replace(/\w+/, "")}WILDCARD${at}`,
  );
}

/** The name at each use of a meta-variable. */
export function variablesIn(pattern: string): string[] {
  return [...pattern.matchAll(VARIABLE)].filter(([written]) => written !== "\\$").map(([, name = ""]) => name);
}

function isCapturing(name: string): boolean {
  return /^[A-Z]/.test(name);
}
