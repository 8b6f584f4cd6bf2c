import type { Language } from "./languages.ts";

/** The words that cannot name a variable or function, by language. */
const RESERVED: Readonly<Record<string, string>> = {
  typescript:
    "await break case catch class const continue debugger default delete do else enum export extends false finally for " +
    "function if implements import in instanceof interface let new null package private protected public return static " +
    "super switch this throw true try typeof var void while with yield",
  python:
    "False None True and as assert async await break class continue def del elif else except finally for from global " +
    "if import in is lambda nonlocal not or pass raise return try while with yield",
  go:
    "_ break case chan const continue default defer else fallthrough for func go goto if import interface map package " +
    "range return select struct switch type var",
  c:
    "auto break case char const continue default do double else enum extern float for goto if inline int long register " +
    "restrict return short signed sizeof static struct switch typedef union unsigned void volatile while",
};

const IDENTIFIER = /^[\p{ID_Start}_]\p{ID_Continue}*$/u;
const SCRIPT_IDENTIFIER = /^#?[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;
/** For languages whose rules we do not have: what could be a name in any, such as `empty?`, `'a` or `--main-color`. */
const ANY_NAME = /^(?!\d)[^\s()[\]{},;"]+$/u;

export function checkName(name: string, { id, name: language }: Language): void {
  const pattern = id === "typescript" ? SCRIPT_IDENTIFIER : Object.hasOwn(RESERVED, id) ? IDENTIFIER : ANY_NAME;
  if (!pattern.test(name)) throw new Error(`${JSON.stringify(name)} is not a valid name in ${language}`);
}

export function isReserved(name: string, { id }: Language): boolean {
  return Object.hasOwn(RESERVED, id) && ` ${RESERVED[id]} `.includes(` ${name} `);
}
