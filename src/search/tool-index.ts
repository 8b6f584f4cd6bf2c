import { ByteList, packParts, packTexts } from "../text/byte-list.ts";
import { isRecord } from "../text/record.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { addPosting, COUNT_BITS, Lexicon, MAX_COUNT, NO_POSTINGS, type Postings, packLexicon } from "./lexicon.ts";
import { DILUTION, FIELD } from "./weights.ts";
import { fold, rootOf, splitCamelCase, stemOf, wordsOf } from "./words.ts";

/** One server's tools, ready to search. All of it is read in place from `bytes`. */
export interface ToolIndex {
  bytes: Buffer;
  size: number;
  names: ByteList;
  summaries: ByteList;
  /** Each tool's name and description, folded. */
  descriptions: ByteList;
  /** 1 for a tool that only reads. */
  readOnly: Buffer;
  /** By stem, the tools that have it in their head: the name, title, summary and choices of action. */
  heads: Lexicon;
  /** By stem, the tools that have it anywhere. It also has the keys that start with `NAME` and `INSTRUCTIONS`. */
  anywhere: Lexicon;
  /** The tools whose names hold words without a break between them, such as `sequentialthinking`. */
  runTogether: { position: number; name: string }[];
}

/** Put before a tool's name in lower case, and before a stem of the server's instructions. No word has either. */
export const NAME = "=";
export const INSTRUCTIONS = "?";

const TYPICAL = { nameWords: 3, summaryWords: 10, descriptionLength: 300 };
const MIN_SUMMARY_LENGTH = 20;
const MAX_SUMMARY_LENGTH = 200;
const MAX_INSTRUCTIONS_LENGTH = 4000;
const MAX_TEXT_LENGTH = 20_000;
const MAX_NOTE_WORDS = 80;
const MAX_NOTE_LENGTH = 120;
const MAX_NOTE_SCHEMAS = 40;
const MIN_PART_LENGTH = 4;
const ACTION_PARAMETER = /^(?:action|method|operation|op|command|mode)$/;

export function buildIndex(tools: readonly ToolDefinition[], instructions?: string | null): ToolIndex {
  const heads = new Map<string, number[]>();
  const anywhere = new Map<string, number[]>();
  const summaries = tools.map(summaryOf);
  const descriptions = tools.map((tool) => fold(`${tool.name}\n${textOf(tool.description)}`));
  for (const [position, tool] of tools.entries()) {
    const addToBody = (stems: Iterable<string>, weight: number): void => {
      for (const stem of stems) addPosting(anywhere, stem, position, weight);
    };
    const addToHead = (stems: Iterable<string>, weight: number): void => {
      for (const stem of stems) addPosting(heads, stem, position, weight);
      addToBody(stems, weight);
    };
    const name = stemsOf(splitCamelCase(tool.name));
    addToHead(name, FIELD.name * lengthFactor(name.length / TYPICAL.nameWords, DILUTION.name));
    const title = textOf(tool.title ?? tool.annotations?.title);
    const summary = stemsOf(`${title === tool.name ? "" : title} ${summaries[position]}`);
    addToHead(summary, FIELD.summary * lengthFactor(summary.length / TYPICAL.summaryWords, DILUTION.summary));
    const { parameters, actions } = inputsOf(tool);
    addToHead(new Set(stemsOf(splitCamelCase(actions))), FIELD.action);
    const description = (descriptions[position] as string).slice(0, MAX_TEXT_LENGTH);
    const dilution = lengthFactor(description.length / TYPICAL.descriptionLength, DILUTION.description);
    addToBody(stemsOf(description), FIELD.description * dilution);
    addToBody(new Set(stemsOf(splitCamelCase(parameters.slice(0, MAX_TEXT_LENGTH)))), FIELD.input);
    addToBody([...new Set(stemsOf(splitCamelCase(notesOf(tool.inputSchema))))].slice(0, MAX_NOTE_WORDS), FIELD.note);
    addToBody([NAME + tool.name.toLowerCase()], 1);
  }
  for (const stem of stemsOf(textOf(instructions).slice(0, MAX_INSTRUCTIONS_LENGTH)))
    anywhere.set(INSTRUCTIONS + stem, []);
  return openIndex(
    packParts([
      packTexts(tools.map((tool) => tool.name)),
      packTexts(summaries),
      packTexts(descriptions),
      Buffer.from(tools.map((tool) => (tool.annotations?.readOnlyHint === true ? 1 : 0))),
      packLexicon(heads),
      packLexicon(anywhere),
      new Uint32Array(tools.flatMap((tool, position) => (/[a-z]{14}|^[a-z]{8,}$/.test(tool.name) ? position : []))),
    ]),
  );
}

/** The index whose `bytes` these are. */
export function openIndex(bytes: Buffer): ToolIndex {
  const parts = new ByteList(bytes);
  const names = new ByteList(parts.part(0));
  return {
    bytes,
    size: names.length,
    names,
    summaries: new ByteList(parts.part(1)),
    descriptions: new ByteList(parts.part(2)),
    readOnly: parts.part(3),
    heads: new Lexicon(parts.part(4)),
    anywhere: new Lexicon(parts.part(5)),
    runTogether: Array.from(parts.ints(6), (position) => ({ position, name: names.text(position).toLowerCase() })),
  };
}

/** The tools with all these stems in their name, title or summary. */
export function postingsInHeads({ heads }: ToolIndex, stems: string[]): Postings {
  let postings = heads.get(stems[0] as string);
  for (let at = 1; at < stems.length && postings.length > 0; at++) {
    postings = intersect(postings, heads.get(stems[at] as string));
  }
  return postings;
}

/** The tools with this stem anywhere, whole description and parameters included. */
export function postingsAnywhere(index: ToolIndex, stem: string): Postings {
  const postings = index.anywhere.get(stem);
  // Other scripts have no stemmer, and some no spaces, so there a part of a word matches too.
  const parts = stem.charCodeAt(0) > 127 ? toolsContaining(index, stem) : undefined;
  const root = index.runTogether.length > 0 ? rootOf(stem) : "";
  const joined =
    root.length >= MIN_PART_LENGTH ? index.runTogether.filter(({ name }) => name.includes(root)) : undefined;
  if (!parts?.length && !joined?.length) return postings;
  const counts = new Map(Array.from(postings, (posting) => [posting >>> COUNT_BITS, posting & MAX_COUNT]));
  for (const tool of parts ?? []) counts.set(tool, counts.get(tool) ?? FIELD.description);
  for (const { position } of joined ?? []) counts.set(position, (counts.get(position) ?? 0) + FIELD.partOfName);
  return Uint32Array.from(counts, ([tool, count]) => (tool << COUNT_BITS) | Math.min(count, MAX_COUNT)).sort();
}

/** The positions of the tools whose name or description contains this folded text. */
export function toolsContaining({ descriptions: { bytes, offsets } }: ToolIndex, text: string): number[] {
  const part = Buffer.from(text);
  const tools: number[] = [];
  let tool = 0;
  for (
    let at = bytes.indexOf(part, offsets[0]);
    at >= 0 && at < bytes.length;
    at = bytes.indexOf(part, offsets[tool + 1])
  ) {
    while ((offsets[tool + 1] as number) <= at) tool++;
    if (at + part.length <= (offsets[tool + 1] as number)) tools.push(tool);
  }
  return tools;
}

function stemsOf(text: string): string[] {
  return wordsOf(text).map(stemOf);
}

/** A short description whole; of a long one, the first sentence that is long enough to say something. */
function summaryOf(tool: ToolDefinition): string {
  const text = textOf(tool.description).trimStart();
  if (text.length <= MAX_SUMMARY_LENGTH) return text;
  const start = text.slice(0, MAX_SUMMARY_LENGTH);
  const end = start.slice(MIN_SUMMARY_LENGTH).search(/[.!?]\s+[^a-z\s]|\n\s*\n|。/);
  return end < 0 ? start : start.slice(0, end + MIN_SUMMARY_LENGTH);
}

/** Parameter names and choices; apart from them, the choices that say what a tool of many purposes does. */
function inputsOf({ inputSchema }: ToolDefinition): { parameters: string; actions: string } {
  const properties = isRecord(inputSchema?.properties) ? inputSchema.properties : {};
  const names = Object.keys(properties);
  let parameters = names.join(" ");
  let actions = "";
  for (const name of names) {
    const choices = (properties[name] as { enum?: unknown } | null)?.enum;
    if (!Array.isArray(choices)) continue;
    const text = ` ${choices.map(textOf).join(" ")}`;
    if (ACTION_PARAMETER.test(name)) actions += text;
    else parameters += text;
  }
  return { parameters, actions };
}

/** The start of each parameter's description, and then the same for the fields inside them, with their names. */
function notesOf(schema: unknown): string {
  const parts = [schema];
  let text = "";
  for (let at = 0; at < parts.length && at < MAX_NOTE_SCHEMAS; at++) {
    const part = parts[at];
    if (!isRecord(part)) continue;
    const fields = Object.entries(isRecord(part.properties) ? part.properties : {}).slice(0, MAX_NOTE_SCHEMAS);
    if (at > 0)
      text += ` ${textOf(part.description).slice(0, MAX_NOTE_LENGTH)} ${fields.map(([name]) => name).join(" ")}`;
    parts.push(...fields.map(([, field]) => field));
    if (part.items) parts.push(part.items);
  }
  return text;
}

function intersect(left: Postings, right: Postings): Postings {
  const both: number[] = [];
  for (let at = 0, other = 0; at < left.length && other < right.length; ) {
    const order = ((left[at] as number) >>> COUNT_BITS) - ((right[other] as number) >>> COUNT_BITS);
    if (order === 0) both.push(Math.min(left[at] as number, right[other] as number));
    if (order <= 0) at++;
    else other++;
  }
  return both.length > 0 ? new Uint32Array(both) : NO_POSTINGS;
}

/** BM25's length normalisation: a word counts for more in a short text. */
function lengthFactor(relativeLength: number, strength: number): number {
  return 1 / (1 - strength + strength * relativeLength);
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
