// Scans code for strings, comments and brackets without a parser. Where that is not enough, ast-grep is asked.
import type { Language } from "./languages.ts";

const STRING = String.raw`"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\x60[^\x60]*\x60`;
const SLASHED = new RegExp(String.raw`${STRING}|\/\/.*|\/\*[^]*?\*\/`, "g");
const HASHED = new RegExp(`${STRING}|#.*`, "g");
/** How far from a place its neighbours are looked for. */
const CONTEXT_CHARS = 500;

/** The code at the same length, with comments blanked and each string filled with quotes. */
export function masked(code: string, { lineComment }: Language): string {
  return code.replace(lineComment === "#" ? HASHED : SLASHED, (part) =>
    (/^[/#]/.test(part) ? " " : '"').repeat(part.length),
  );
}

/** Masked code without what its brackets hold: `a(b + c).d` becomes `a().d`. */
export function topLevel(code: string): string {
  let depth = 0;
  let text = "";
  for (const character of code) {
    if (")]}".includes(character)) depth--;
    if (depth <= 0) text += character;
    if ("([{".includes(character)) depth++;
  }
  return text;
}

/** The innermost bracket that masked code leaves open. */
export function openBracket(code: string): string | undefined {
  for (let at = code.length - 1, depth = 0; at >= 0; at--) {
    if (")]}".includes(code[at] as string)) depth++;
    else if ("([{".includes(code[at] as string) && --depth < 0) return code[at];
  }
  return undefined;
}

/** The masked code that leads up to an offset, from the start of a line if one is near. */
export function codeBefore(source: string, offset: number, language: Language): string {
  const near = source.slice(Math.max(0, offset - CONTEXT_CHARS), offset);
  const lineStart = offset > CONTEXT_CHARS ? near.indexOf("\n") : 0;
  return masked(lineStart > 0 && near.slice(lineStart).trim() ? near.slice(lineStart) : near, language);
}

export function codeAfter(source: string, offset: number, language: Language): string {
  return masked(source.slice(offset, offset + CONTEXT_CHARS), language);
}

/** The keyword, if masked code ends in `else` or the like of `if (…)`, and so awaits a body. */
export function headAtEnd(before: string): string | undefined {
  const code = before.trimEnd();
  if (!code.endsWith(")")) return /(?<![#\w])else$/.exec(code)?.[0];
  return /(?<![#.\w])(if|for|foreach|while|using|lock|with)\s*\(\)$/.exec(withoutLastGroup(code))?.[1];
}

function withoutLastGroup(code: string): string {
  for (let at = code.length - 1, depth = 0; at >= 0; at--) {
    if (code[at] === ")") depth++;
    if (code[at] === "(" && --depth === 0) return `${code.slice(Math.max(0, at - CONTEXT_CHARS), at)}()`;
  }
  return "";
}
