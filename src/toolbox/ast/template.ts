/** Literal text, or the name of a meta-variable. */
export type Piece = string | { name: string };

const VARIABLE = /\\\$|\${1,3}([A-Z_][A-Z0-9_]*)(?![\w])|\$\$\$/g;
const ARGUMENT = String.raw`(\$\$\$[A-Z_]\w*|\$[A-Z_]\w*|[A-Za-z_]\w*|\d+|"[\w ]*")`;
const PLAIN_CALL = new RegExp(String.raw`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*\((${ARGUMENT}(, ?${ARGUMENT})*)?\)$`);
/** Words that look like a function before a bracket, in one language or another. */
const KEYWORD =
  /\b(if|elif|else|unless|until|for|foreach|while|do|switch|match|when|case|catch|with|using|lock|return|throw|raise|yield|await|async|new|del|delete|typeof|sizeof|void|not|in|assert|defer|go|import|function|func|fn|def|lambda|let|var|const|super|this|int|char|long|short|float|double|bool)\b(?!\.)(?<!\.\w+)/;

/** Whether the code is like `a.b($X, 1)`: a call that no operator can split, whose arguments need no brackets. */
export function isPlainCall(code: string): boolean {
  return PLAIN_CALL.test(code) && !KEYWORD.test(code);
}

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
