import { asBytes, asText } from "./bytes.ts";
import type { Match, Rule } from "./rule.ts";
import { codeBefore, headAtEnd } from "./scan.ts";
import { variablesIn } from "./template.ts";

const TOKEN = /[\w\x80-\xff]+|[^\s,;\u0100]/g;
const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/g;
/** How far from a match its neighbours are looked for. */
const CONTEXT_CHARS = 1000;

/** Why a match must be skipped: replacing it would do harm that no syntax check can see. */
export function reasonToSkip(match: Match, source: string, rule: Rule): string | undefined {
  const lost = lossIn(match, source, asBytes(rule.pattern));
  if (lost) return `it would lose ${lost}, which the pattern lacks`;
  const after = source.slice(match.end, match.end + CONTEXT_CHARS);
  if (hidesCode(after, rule)) return "the replacement's comment would hide the rest of the line";
  const isDeletion = rule.template.every((piece) => typeof piece === "string" && piece.trim() === "");
  if (!isDeletion || rule.language.closesBodies || /^\s*;/.test(after)) return undefined;
  const keyword = headAtEnd(codeBefore(source, match.start, rule.language));
  return keyword && `the next statement would become the body of its "${keyword}"`;
}

/**
 * Names what a replacement would lose. ast-grep also matches code that has an `async`, an `else` or a comment which the
 * pattern lacks.
 */
function lossIn(match: Match, source: string, pattern: string): string | undefined {
  // Most matches are written just as the pattern is.
  const filled = pattern.replace(/\$+([A-Z_]\w*)/g, (_, name: string) => {
    const capture = match.captures[name];
    return capture ? source.slice(capture.start, capture.end) : "";
  });
  if (filled === source.slice(match.start, match.end)) return undefined;
  const captures = variablesIn(pattern).flatMap((name) => match.captures[name] ?? []);
  const accounted = [pattern, ...captures.map(({ start, end }) => source.slice(start, end))].join(" ");
  const counts = new Map<string, number>();
  for (const token of accounted.match(TOKEN) ?? []) counts.set(token, (counts.get(token) ?? 0) + 1);
  const matched = source.slice(match.start, match.end);
  for (const { 0: token, index } of matched.matchAll(TOKEN)) {
    const count = counts.get(token);
    if (!count) return /^(\/[/*]|#|<!--)/.test(matched.slice(index)) ? "a comment" : `"${asText(token)}"`;
    counts.set(token, count - 1);
  }
  return undefined;
}

/** Whether the replacement ends in a line comment, and code follows the match on its line. */
function hidesCode(after: string, { template, language: { lineComment = "//" } }: Rule): boolean {
  if (!lineComment || !template.some((piece) => typeof piece === "string" && piece.includes(lineComment))) return false;
  const code = template.map((piece) => (typeof piece === "string" ? piece : "x")).join("");
  const lastLine = code.replace(STRING, "").split("\n").at(-1) ?? "";
  if (!lastLine.includes(lineComment)) return false;
  const following = (after.split("\n", 1)[0] ?? "").replace(/^[\s;]+/, "");
  return following !== "" && !following.startsWith(lineComment);
}
