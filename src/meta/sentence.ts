import { clipped, oneLine } from "../text/line.ts";

const MAX_LENGTH = 140;

/** Only this much of a text is read, which bounds the cost of every pattern below. */
export const WINDOW = 1500;

const HEADING = /^(?:#{1,6}\s.*|\*\*[^*.]{1,40}\*\*:?|[-=*_`~]{3,}\w*)$/;
const LIST_MARK = /^(?:[-*•]|\d{1,2}[.)])\s+/;
const LABEL = /^(?:[A-Z][\w ]{0,24}:(?:\s|$)|\*\*)/;
const TAG = /^<([a-z][\w-]*)>/i;
const UNFINISHED = /(?:[,;(]|\b(?:a|an|the|and|or|of|to|for|in|on|by|with|from|as|is|are))$/;
const STOP = /[。！？]|[.!?]["')*]{0,2}(?= |$)/g;
const ABBREVIATION = /(?:^|[^\w.])(?:(?:[a-z]\.)+[a-z]|eg|ie|ex|vs|cf|approx|incl|excl|esp|resp|mrs?|dr)$/i;
const ENDS_OR_NOT = /\b(?:etc|inc|ltd|max|min|no|sec)$/i;
const STATUS_WORDS = /^(?:(?:optional|required|read-only|nullable|deprecated|beta|experimental)(?:\. |$))+$/i;
const ITEM_NUMBER = /(?:^|[:;,] )\d{1,2}$/;

/** The first sentence of a description, past any heading, on one line of at most 140 characters. */
export function firstSentence(text: string): string {
  return clipped(openingSentence(text), MAX_LENGTH);
}

/** The same sentence, not yet clipped. */
export function openingSentence(text: string): string {
  const paragraph = oneLine(openingParagraph(text.trimStart().slice(0, WINDOW)));
  for (const stop of paragraph.matchAll(STOP)) {
    const end = stop.index + stop[0].length;
    if (endsSentence(paragraph.slice(0, stop.index), stop[0], paragraph.slice(end + 1))) return paragraph.slice(0, end);
  }
  return paragraph;
}

function openingParagraph(text: string): string {
  const lines = untagged(text)
    .split(/\r\n?|\n/)
    .map((line) => line.trim());
  const start = lines.findIndex((line) => line !== "" && !HEADING.test(line));
  if (start < 0) return lines.join(" ").replace(/^#+ /, "");

  let previous = lines[start] ?? "";
  let paragraph = previous.replace(LIST_MARK, "");
  let inList = false;
  for (const line of lines.slice(start + 1)) {
    const item = line.replace(LIST_MARK, "");
    if (previous.endsWith(":")) {
      // What a colon announces belongs to the sentence.
      if (line === "") continue;
      inList = item !== line;
      paragraph += ` ${item}`;
    } else if (inList && item !== line) paragraph += `; ${item}`;
    else if (item === line && isWrapped(previous, line)) paragraph += ` ${line}`;
    else break;
    previous = line;
  }
  return paragraph;
}

/** The content of the tag that a text opens with, such as `<usecase>…</usecase>`. An unclosed one is a placeholder. */
function untagged(text: string): string {
  const tag = TAG.exec(text);
  const end = tag ? text.indexOf(`</${tag[1]}>`) : -1;
  const content = tag && end > 0 ? text.slice(tag[0].length, end).trim() : "";
  return content ? untagged(content) : text;
}

/** Whether `line` goes on with the sentence of the line before it. */
function isWrapped(previous: string, line: string): boolean {
  if (line === "" || HEADING.test(line)) return false;
  if (UNFINISHED.test(previous)) return true;
  // Text is wrapped near a margin: after a short line, a capital starts something new.
  return !LABEL.test(line) && (previous.length >= 60 || !/^[A-Z]/.test(line));
}

function endsSentence(before: string, stop: string, after: string): boolean {
  if (isOpen(before + stop)) return false;
  if (!stop.startsWith(".")) return !before.endsWith(" ");
  // "Optional." is a label: the sentence comes after it.
  if (STATUS_WORDS.test(before)) return false;
  const tail = before.slice(-12);
  if (/[. ]$/.test(tail) || ABBREVIATION.test(tail) || ITEM_NUMBER.test(tail)) return false;
  return !ENDS_OR_NOT.test(tail) || /^[A-Z]/.test(after);
}

/** Whether `text` stops inside brackets or a code span. One opened further back than a sentence runs is a slip. */
function isOpen(text: string): boolean {
  const recent = text.slice(-MAX_LENGTH);
  return recent.lastIndexOf("(") > recent.lastIndexOf(")") || text.split("`").length % 2 === 0;
}
