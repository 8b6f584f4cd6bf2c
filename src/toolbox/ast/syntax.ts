import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inSlices } from "../../time/slices.ts";
import type { Json } from "../../wire/json.ts";
import { astGrepFiles, fileOf, type Job, type Span } from "./ast-grep.ts";
import { LANGUAGES, type LanguageName } from "./languages.ts";
import type { SlotCheck } from "./slots.ts";

export interface Syntax {
  /** Parts that the grammar could not read, and tokens that it had to make up. */
  faults: number;
  /** Strings that span lines, in a language whose indentation has meaning. */
  strings: Span[];
  /** The indexes of the checked slots that the grammar reads as one node. */
  nodes: Set<number>;
}

export interface Text {
  bytes: Buffer;
  checks?: SlotCheck[];
}

/** ast-grep tries each rule's file name on each file, so there must not be many of both in one run. */
const BATCH_FILES = 500;

/** Parses each text with the language's own grammar. */
export async function parseAll(job: Job, language: LanguageName, texts: Text[]): Promise<Syntax[]> {
  const results = texts.map((): Syntax => ({ faults: 0, strings: [], nodes: new Set() }));
  const onMatch = (match: Json): void => {
    const syntax = results[Number(fileOf(match))] as Syntax;
    const rule = match.get("ruleId")?.string;
    if (rule === "string") syntax.strings.push(match.get("range")?.get("byteOffset")?.value as Span);
    else if (rule?.startsWith("slots"))
      syntax.nodes = new Set(match.get("message")?.string?.match(/\d+/g)?.map(Number));
    else if (rule === "missing") syntax.faults += match.get("message")?.string?.length ?? 0;
    else syntax.faults++;
  };
  const ruleFile = join(job.scratch, "rules.yml");
  for (let first = 0; first < texts.length; first += BATCH_FILES) {
    const rules = rulesFor(language);
    const names: string[] = [];
    await inSlices(texts.slice(first, first + BATCH_FILES).values(), job.context.signal, (text) => {
      const name = `${first + names.length}`;
      names.push(name);
      writeFileSync(join(job.scratch, name), unsuppressed(text.bytes));
      if (text.checks?.length) rules.push(slotsRule(name, text.bytes, text.checks, language));
    });
    writeFileSync(ruleFile, rules.map((rule) => JSON.stringify({ language, ...rule })).join("\n---\n"));
    await astGrepFiles(job, { command: "scan", language, options: [`--rule=${ruleFile}`], onMatch }, names);
  }
  return results;
}

/**
 * A rule whose message lists the slots that are one node each. A rewriter skips what lies inside its match, so each
 * depth of nesting needs a transform of its own.
 */
function slotsRule(file: string, bytes: Buffer, checks: SlotCheck[], language: LanguageName): object {
  const { root, brackets = [], isScript } = LANGUAGES[language];
  const positions = positionsIn(
    bytes,
    checks.flatMap(({ start, end }) => [start, end - 1, end, end + 1]),
  );
  const range = (start: number, end: number): object => ({
    range: { start: positions.get(start), end: positions.get(end) },
  });
  const layers: { end: number; ids: string[] }[] = [];
  const rewriters = checks.map(({ start, end, slot }, index) => {
    const layer = layers.find((each) => each.end <= start);
    if (layer) layer.end = end;
    if (!layer?.ids.push(`s${index}`)) layers.push({ end, ids: [`s${index}`] });
    // A statement's node may or may not take in its semicolon.
    const ends = [end, ...(bytes[end - 1] === 0x3b ? [end - 1] : bytes[end] === 0x3b ? [end + 1] : [])];
    const place = { any: ends.map((each) => range(start, each)) };
    // Brackets at the start of a line may be read as a call of what ends the line before.
    const shape = slot.isBracketed
      ? [{ any: brackets.map((kind) => ({ kind })) }, { not: { has: { kind: "ERROR", stopBy: "end" } } }]
      : isScript
        ? [{ not: { kind: "arguments" } }]
        : [];
    return { id: `s${index}`, rule: { all: [place, ...shape] }, fix: `${index} ` };
  });
  const transforms = layers.map(({ ids }, depth) => [
    `DEPTH${depth}`,
    { rewrite: { source: "$ALL", rewriters: ids, joinBy: " " } },
  ]);
  return {
    id: `slots${file}`,
    files: [file],
    rule: { kind: root, pattern: "$ALL" },
    rewriters,
    transform: Object.fromEntries(transforms),
    message: transforms.map(([name]) => `$${name}`).join(" "),
  };
}

/** ast-grep counts columns in characters. */
function positionsIn(bytes: Buffer, offsets: number[]): Map<number, { line: number; column: number }> {
  const positions = new Map<number, { line: number; column: number }>();
  let [at, line, column] = [0, 0, 0];
  for (const offset of offsets.sort((a, b) => a - b)) {
    for (; at < offset; at++) {
      if (bytes[at] === 0x0a) [line, column] = [line + 1, 0];
      else if (((bytes[at] as number) & 0xc0) !== 0x80) column++;
    }
    positions.set(offset, { line, column });
  }
  return positions;
}

function rulesFor(language: LanguageName): object[] {
  const { root, mayBeEmpty = root, laxLists = [], indented } = LANGUAGES[language];
  const empty = { regex: "^$", not: { kind: mayBeEmpty } };
  const strayComma = { regex: "^,$", follows: { regex: "^[,({]$" } };
  return [
    { id: "error", rule: { kind: "ERROR" } },
    ...laxLists.map((kind) => ({ id: kind, rule: { kind, has: strayComma } })),
    // The parser may insert a missing token of any kind, but a rule has to name its kinds. A rewriter does not, so one
    // writes a mark for each such token.
    {
      id: "missing",
      rule: { kind: root, pattern: "$ALL", has: { ...empty, stopBy: "end" } },
      rewriters: [{ id: "mark", rule: empty, fix: "x" }],
      transform: { MARKS: { rewrite: { source: "$ALL", rewriters: ["mark"], joinBy: "" } } },
      message: "$MARKS",
    },
    ...(indented?.except ? [{ id: "string", rule: { kind: indented.except, regex: "\\n" } }] : []),
  ];
}

/** `scan` obeys `ast-grep-ignore` comments, which would hide a syntax error. */
function unsuppressed(text: Buffer): Buffer {
  if (!text.includes("ast-grep-ignore")) return text;
  return Buffer.from(text.toString("latin1").replaceAll("ast-grep-ignore", "ast_grep_ignore"), "latin1");
}
