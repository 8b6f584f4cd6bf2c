import { isPython } from "./extent.ts";

const COMMENT = String.raw`\/\/[^\n]*|\/\*.*?\*\/`;
const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const TRIPLE = String.raw`"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''`;
const PYTHON = new RegExp(`#[^\\n]*|(${TRIPLE}|${QUOTED})`, "gs");
const GO = new RegExp(`${COMMENT}|(\`[^\`]*\`|${QUOTED})`, "gs");
const OTHER = new RegExp(`${COMMENT}|(\`(?:\\\\.|[^\`\\\\])*\`|R"(\\w*)\\(.*?\\)\\2"|${TRIPLE}|${QUOTED})`, "gs");

/** Indents code for the file at `path`. The lines inside a string stay, since its value would change, except in a docstring. */
export function indented(code: string, indent: string, path: string): string {
  const isDocstring = (at: number): boolean =>
    isPython(path) && /(\)|->.*|\bclass .*):\s*\n\s*r?$/.test(code.slice(0, at));
  const strings = [...code.matchAll(isPython(path) ? PYTHON : path.endsWith(".go") ? GO : OTHER)].filter(
    ({ 1: string, index }) => string?.includes("\n") && !isDocstring(index),
  );
  const isInString = (at: number): boolean =>
    strings.some(({ 0: { length }, index }) => index < at && at < index + length);
  return code.replace(/^(?=.)/gm, (_, at: number) => (isInString(at) ? "" : indent));
}
