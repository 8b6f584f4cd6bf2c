// A slot is a place in a result where a capture or a whole replacement was put. It keeps its meaning if the grammar
// reads it as one node there, and not as parts of its neighbours.
import type { Span } from "./ast-grep.ts";
import type { Language } from "./languages.ts";
import type { Capture, Match } from "./rule.ts";
import { codeAfter, codeBefore, headAtEnd, masked, openBracket, topLevel } from "./scan.ts";

export interface Slot extends Span {
  /** The same each time that the file is rewritten. */
  key: string;
  match: Match;
  /** None for the whole replacement. */
  capture?: Capture | undefined;
  /** It lies within brackets of the replacement's own. */
  isEnclosed?: boolean;
  isBracketed: boolean;
}

export type Fix = "bracket" | "leave";

/** A slot that may change its meaning, without the space and comments at its ends, and how to fix it if it does. */
export interface SlotCheck extends Span {
  slot: Slot;
  fix: Fix;
  /** The fix is needed whatever the grammar says. Otherwise it is needed only if the slot is not one node. */
  isCertain: boolean;
}

const NAME = String.raw`[\w$\x80-\xff]+`;
/** A name or a string with members, calls and indexes after it, which no operator can split. */
const TIGHT = new RegExp(String.raw`^(?!\d)(${NAME}|"+)((\.|->|::)${NAME}|\(\)|\[\])*$`);
const OPERATOR_BEFORE = /([-+*/%&|^!~?.=]|[<>] |\b(and|or|not|in|is|as|await|typeof|instanceof))$/;
const OPERATOR_AFTER = /^([-+*%&|^?.[(]|[/<>] |[<>=!]=|(and|or|in|is|as|instanceof)\b)/;

/** The check that a slot needs. Most slots are plainly safe and need none. */
export function checkFor(slot: Slot, result: string, source: string, language: Language): SlotCheck | undefined {
  const whole = masked(result.slice(slot.start, slot.end), language);
  const code = whole.trim();
  if (!code) return undefined;
  const start = slot.start + whole.length - whole.trimStart().length;
  const end = start + code.length;
  const check = (fix: Fix, isCertain = false): SlotCheck => ({ slot, start, end, fix, isCertain });
  if (slot.isBracketed) return check("leave");

  // Some grammars take a sign for a part of the number.
  if (/^\d[\w.]*$/.test(code) && result[end] !== ".") return undefined;
  const top = topLevel(code);
  if (TIGHT.test(top) && !/\bnew\s+$/.test(result.slice(Math.max(0, start - 20), start))) return undefined;
  const [before, after] = [codeBefore(result, start, language), codeAfter(result, end, language)];
  const [left, right] = [before.trimEnd(), after.trimStart()];
  const { capture, match } = slot;
  const isList = capture !== undefined && capture.last > capture.start && /[,;\s]/.test(top);
  const opener = capture && openBracket(masked(source.slice(match.start, capture.start), language));
  if (capture && opener === "(" && !slot.isEnclosed && language.argumentOnly?.test(top)) return check("leave", true);
  if (language.indented && opener && !slot.isEnclosed && /[^\\\r]\r?\n/.test(top) && !isList) {
    return check("bracket", true);
  }
  if (language.isScript && wouldOpenStatement(slot, top, before, source, language)) return check("bracket", true);

  // An optional chain would take in what follows it.
  if (language.isScript && opener && top.includes("?.") && /^[.([]/.test(right)) return check("bracket", true);

  const isDelimited = /[([{,]$/.test(left.slice(-1)) && /^[)\]},]/.test(right);
  // A comma in one captured node, as in a bare tuple, must not come to separate arguments.
  if (isDelimited && !(capture && !isList && top.includes(",")) && !/^(yield|not)\b/.test(top)) return undefined;
  const isAlone = startsStatement(before, language) && (/[;}]$/.test(code) || /^[ \t]*([;}\r\n]|$)/.test(after));
  const touchesOperator =
    OPERATOR_BEFORE.test(before.slice(-40).replace(/(?<![<>])\s+$/, "")) || OPERATOR_AFTER.test(right);
  const hasStatements = /[;\n]\s*\S|\}\s*\w/.test(top);
  if (isList) {
    if (isAlone) return undefined;
    const isBody = hasStatements && (headAtEnd(before) || /(=>|->)$/.test(left.slice(-2)));
    return isBody || (top.includes(",") && touchesOperator) ? check("leave") : undefined;
  }
  const original = capture ?? match;
  const wasStatement = opener !== "(" && opener !== "[" && /[;}]/.test(source[original.end - 1] ?? "");
  const isStatements = wasStatement || (hasStatements && (!opener || opener === "{"));
  if (isAlone && isStatements && /^[\w$@#{]/.test(code) && !/^[.?]/.test(right)) return undefined;
  if (isMisread(top, left, right, touchesOperator, language)) return check("bracket", true);
  return check(top.includes(";") ? "leave" : "bracket");
}

function startsStatement(before: string, language: Language): boolean {
  const left = before.trimEnd();
  if (left === "" || /[;{}]/.test(left.slice(-1))) return true;
  if (!before.slice(left.length).includes("\n")) return false;
  if (!language.closesBodies && (headAtEnd(left) || /\bdo$/.test(left.slice(-3)))) return false;
  return !/([-+*/%&|^~.=,([\\]|[=-]>|\b(and|or|not|in))$/.test(left.slice(-4)) || /(\+\+|--|do \|.*\|)$/.test(left);
}

/** In JavaScript, a value that starts with `{` or `function` is read as something else where a statement may start. */
function wouldOpenStatement(slot: Slot, top: string, before: string, source: string, language: Language): boolean {
  if (!/^(\{|(async\s+)?function\b|class\b)/.test(top)) return false;
  const isArrowBody = before.trimEnd().endsWith("=>") && top.startsWith("{");
  const { capture, match } = slot;
  if (!capture) return isArrowBody && source[match.start] !== "{" && !/;|^\{\s*return\b/.test(top);
  const wasValue = /([(,[=:?|&]|\breturn)$/.test(codeBefore(source, capture.start, language).trimEnd().slice(-7));
  return wasValue && (isArrowBody || (!slot.isEnclosed && (startsStatement(before, language) || !!headAtEnd(before))));
}

/** Whether the grammar would take the slot for one node, though the language does not. */
function isMisread(top: string, left: string, right: string, touchesOperator: boolean, language: Language): boolean {
  if (language.hasLoosePrecedence) {
    const hasOperator = /[-+*/%&|^~]|^!|\?[?:]|\.\.|\s([<>?]|[<>=!]=+|is|as[?!]?|in)\s|^(try|await|if)\b/.test(top);
    const isAssigned = /[^=!<>]=$/.test(left.slice(-2)) && !OPERATOR_AFTER.test(right);
    return hasOperator && !top.includes("->") && touchesOperator && !isAssigned;
  }
  if (right.startsWith("**") && /^([-+!~]|(await|typeof|void)\b)/.test(top)) return true;
  const neighbours = `${left.slice(-2)} ${right.slice(0, 2)}`;
  const mixes = (a: string, b: string): boolean => a.includes("??") && /\|\||&&/.test(b);
  return language.isScript === true && (mixes(top, neighbours) || mixes(neighbours, top));
}
