import { isRecord } from "../text/record.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { DILUTION, FIELD } from "./weights.ts";
import { findStem, fold, rootOf, splitCamelCase, stemOf, wordsOf } from "./words.ts";

/** Pairs in one flat array: a tool's position in its catalog, then the word's weighted count in that tool. */
export type Postings = number[];

/** One text for each tool, folded and joined, so that one native search covers a catalog. */
interface JoinedText {
  text: string;
  /** Where each tool's part starts, and where the last one ends. */
  starts: number[];
}

/**
 * One server's tools, ready to search. Only names and summaries are split into words ahead of time.
 * The rest is most of the text and is searched just for the words that someone types.
 */
export interface ToolIndex {
  size: number;
  names: string[];
  summaries: string[];
  readOnly: boolean[];
  /** The tools whose names hold words without a break between them, such as `sequentialthinking`. */
  runTogether: number[];
  /** By stem, the tools that have it in their head: the name, title, summary and choices of action. */
  heads: Map<string, Postings>;
  descriptions: JoinedText;
  inputs: JoinedText;
  /** What the parameters' descriptions and nested fields say. */
  notes: JoinedText;
  /** The server's instructions, folded. */
  instructions: string;
  /** The cache of `postingsAnywhere`. */
  found: Map<string, Postings>;
}

/** An index as JSON can hold it. */
export type PackedIndex = Omit<ToolIndex, "heads" | "found"> & { heads: [string, Postings][] };

const TYPICAL = { nameWords: 3, summaryWords: 10, descriptionLength: 300 };
const MIN_SUMMARY_LENGTH = 20;
const MAX_SUMMARY_LENGTH = 200;
const MAX_INSTRUCTIONS_LENGTH = 4000;
const MAX_NOTE_WORDS = 80;
const MAX_NOTE_LENGTH = 120;
const MAX_NOTE_SCHEMAS = 40;
const MIN_PART_LENGTH = 4;
const MAX_CACHED_WORDS = 2000;
const ACTION_PARAMETER = /^(?:action|method|operation|op|command|mode)$/;
const NONE: Postings = [];

export function buildIndex(tools: readonly ToolDefinition[], instructions?: string | null): ToolIndex {
  const heads = new Map<string, Postings>();
  const descriptions: string[] = [];
  const inputs: string[] = [];
  const notes: string[] = [];
  const runTogether: number[] = [];
  const summaries = tools.map(summaryOf);
  for (let position = 0; position < tools.length; position++) {
    const tool = tools[position] as ToolDefinition;
    const name = wordsOf(splitCamelCase(tool.name));
    addPostings(heads, name, position, FIELD.name * lengthFactor(name.length / TYPICAL.nameWords, DILUTION.name));
    if (/[a-z]{14}|^[a-z]{8,}$/.test(tool.name)) runTogether.push(position);
    const title = textOf(tool.title ?? tool.annotations?.title);
    const summary = wordsOf(`${title === tool.name ? "" : title} ${summaries[position]}`);
    const summaryFactor = lengthFactor(summary.length / TYPICAL.summaryWords, DILUTION.summary);
    addPostings(heads, summary, position, FIELD.summary * summaryFactor);
    const { parameters, actions } = inputsOf(tool);
    if (actions) addPostings(heads, [...new Set(wordsOf(splitCamelCase(actions)))], position, FIELD.action);
    descriptions.push(fold(`${tool.name}\n${textOf(tool.description)}`));
    inputs.push(fold(splitCamelCase(parameters)));
    notes.push([...new Set(wordsOf(splitCamelCase(notesOf(tool.inputSchema))))].slice(0, MAX_NOTE_WORDS).join(" "));
  }
  return {
    size: tools.length,
    names: tools.map((tool) => tool.name),
    summaries,
    readOnly: tools.map((tool) => tool.annotations?.readOnlyHint === true),
    runTogether,
    heads,
    descriptions: join(descriptions),
    inputs: join(inputs),
    notes: join(notes),
    instructions: fold(textOf(instructions).slice(0, MAX_INSTRUCTIONS_LENGTH)),
    found: new Map(),
  };
}

export function pack({ heads, found: _, ...fields }: ToolIndex): PackedIndex {
  return { ...fields, heads: [...heads] };
}

export function unpack(packed: PackedIndex): ToolIndex {
  return { ...packed, heads: new Map(packed.heads), found: new Map() };
}

/** The tools with all these stems in their name, title or summary. */
export function postingsInHeads({ heads }: ToolIndex, stems: string[]): Postings {
  let postings = heads.get(stems[0] as string) ?? NONE;
  for (let at = 1; at < stems.length && postings.length > 0; at++) {
    postings = intersect(postings, heads.get(stems[at] as string) ?? NONE);
  }
  return postings;
}

/** The tools with this stem anywhere, whole description and parameters included. */
export function postingsAnywhere(index: ToolIndex, stem: string): Postings {
  let postings = index.found.get(stem);
  if (postings) return postings;
  const counts = new Map<number, number>();
  const count = (tool: number, weight: number): unknown => counts.set(tool, (counts.get(tool) ?? 0) + weight);
  const heads = index.heads.get(stem) ?? NONE;
  for (let at = 0; at < heads.length; at += 2) count(heads[at] as number, heads[at + 1] as number);
  const { starts, text } = index.descriptions;
  for (const tool of toolsAt(starts, findStem(text, stem))) {
    const length = (starts[tool + 1] as number) - (starts[tool] as number);
    count(tool, FIELD.description * lengthFactor(length / TYPICAL.descriptionLength, DILUTION.description));
  }
  for (const tool of new Set(toolsAt(index.inputs.starts, findStem(index.inputs.text, stem)))) count(tool, FIELD.input);
  for (const tool of new Set(toolsAt(index.notes.starts, findStem(index.notes.text, stem)))) count(tool, FIELD.note);
  const root = rootOf(stem);
  if (root.length >= MIN_PART_LENGTH) {
    for (const tool of index.runTogether)
      if (index.names[tool]?.toLowerCase().includes(root)) count(tool, FIELD.partOfName);
  }
  postings = [];
  for (const [tool, weight] of counts) postings.push(tool, weight);
  if (index.found.size >= MAX_CACHED_WORDS) index.found.clear();
  index.found.set(stem, postings);
  return postings;
}

/** The positions of the tools whose name or description contains this folded text. */
export function toolsContaining({ descriptions: { text, starts } }: ToolIndex, part: string): number[] {
  const tools: number[] = [];
  let tool = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, starts[tool + 1])) {
    while ((starts[tool + 1] as number) <= at) tool++;
    if (at + part.length < (starts[tool + 1] as number)) tools.push(tool);
  }
  return tools;
}

/** A short description whole; of a long one, the first sentence that is long enough to say something. */
function summaryOf(tool: ToolDefinition): string {
  const text = textOf(tool.description).trimStart();
  if (text.length <= MAX_SUMMARY_LENGTH) return text;
  const start = text.slice(0, MAX_SUMMARY_LENGTH);
  const end = start.slice(MIN_SUMMARY_LENGTH).search(/[.!?]\s+[^a-z\s]|\n\s*\n|。/);
  return end < 0 ? start : start.slice(0, end + MIN_SUMMARY_LENGTH);
}

function addPostings(heads: Map<string, Postings>, words: string[], tool: number, exactWeight: number): void {
  const weight = Math.max(1, Math.round(exactWeight));
  for (const word of words) {
    const stem = stemOf(word);
    const postings = heads.get(stem);
    if (!postings) heads.set(stem, [tool, weight]);
    else if (postings[postings.length - 2] === tool) (postings[postings.length - 1] as number) += weight;
    else postings.push(tool, weight);
  }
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

function join(texts: string[]): JoinedText {
  const starts = [0];
  for (const text of texts) starts.push((starts.at(-1) as number) + text.length + 1);
  return { text: texts.join("\n"), starts };
}

function intersect(left: Postings, right: Postings): Postings {
  const both: Postings = [];
  let other = 0;
  for (let at = 0; at < left.length; at += 2) {
    const tool = left[at] as number;
    while (other < right.length && (right[other] as number) < tool) other += 2;
    if (right[other] === tool) both.push(tool, Math.min(left[at + 1] as number, right[other + 1] as number));
  }
  return both;
}

/** The tool that each of some ascending offsets falls in. */
function toolsAt(starts: number[], offsets: number[]): number[] {
  let tool = 0;
  return offsets.map((offset) => {
    while ((starts[tool + 1] as number) <= offset) tool++;
    return tool;
  });
}

/** BM25's length normalisation: a word counts for more in a short text. */
function lengthFactor(relativeLength: number, strength: number): number {
  return 1 / (1 - strength + strength * relativeLength);
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
