import { stem as porterStem } from "porter2";
import { memoize } from "./memoize.ts";
import { IRREGULAR_FORMS, KEPT_APART } from "./vocabulary.ts";

// Plain ranges, since `\p{L}` takes milliseconds to compile. Thai, Chinese, Japanese and Korean run words together.
const UNSPACED = "\\u0e00-\\u0eff\\u3040-\\u9fff\\uac00-\\ud7af";
const WORD = new RegExp(`[a-z0-9\\u00df-\\u0dff\\u0f00-\\u1fff]+|[${UNSPACED}]+`, "g");
const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`);

const irregular = new Map(IRREGULAR_FORMS.split(",").map((pair) => pair.trim().split(" ") as [string, string]));
const keptApart = wordSet(KEPT_APART);

/** The folded words of a text. Scripts without spaces give overlapping pairs of characters. */
export function wordsOf(text: string): string[] {
  const words = fold(text).match(WORD) ?? [];
  return HAS_UNSPACED.test(text) ? words.flatMap(pairsOf) : words;
}

/** Lower case, without accents or full-width forms. */
export function fold(text: string): string {
  return text.toLowerCase().replace(/[\u00c0-\u04ff\u1e00-\u1fff\uff00-\uffef]+/g, withoutAccents);
}

/** `getHTTPStatus` becomes `get HTTP Status`, while `listPRs` keeps `PRs` whole. */
export function splitCamelCase(text: string): string {
  return text.replace(/[a-z0-9](?=[A-Z])|[A-Z](?=[A-Z][a-z]{2})/g, "$& ");
}

/** What the forms of a folded word have in common. */
export const stemOf = memoize((word): string => {
  const singular = word.endsWith("s") ? word.slice(0, -1) : word;
  return keptApart.has(singular) ? singular : porterStem(irregular.get(word) ?? word);
});

/** Where the words with this stem start in a folded text. Native string search, so the text needs no index. */
export function findStem(text: string, wanted: string): number[] {
  const root = rootOf(wanted);
  const found: number[] = [];
  for (let at = text.indexOf(root); at >= 0; at = text.indexOf(root, at + root.length)) {
    if (!isWordCode(text.charCodeAt(at - 1))) {
      let end = at + root.length;
      while (isWordCode(text.charCodeAt(end))) end++;
      if (stemOf(text.slice(at, end)) === wanted) found.push(at);
    }
  }
  return found;
}

/** What the words with this stem start with. Its last letter may not be theirs: query, queri; filing, file. */
export function rootOf(stem: string): string {
  return stem.length > 2 && "eil".includes(stem.charAt(stem.length - 1)) ? stem.slice(0, -1) : stem;
}

/** The words of a list in the vocabulary. */
export function wordSet(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

function isWordCode(code: number): boolean {
  if (code < 128) return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
  return (code >= 0xdf && code <= 0xdff) || (code >= 0xf00 && code <= 0x1fff);
}

function withoutAccents(letters: string): string {
  return letters
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ς", "σ");
}

function pairsOf(word: string): string[] {
  if (word.length < 3 || !HAS_UNSPACED.test(word)) return [word];
  return Array.from({ length: word.length - 1 }, (_, at) => word.slice(at, at + 2));
}
