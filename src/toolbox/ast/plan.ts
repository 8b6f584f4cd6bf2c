import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Json } from "../../wire/json.ts";
import { astGrepFiles, fileOf, type Job, type Run, type Span } from "./ast-grep.ts";
import type { FileSet } from "./files.ts";
import type { LanguageName } from "./languages.ts";
import { type Rewrite, rewrite } from "./rewrite.ts";
import type { Match, Rule } from "./rule.ts";
import { parseAll, stage } from "./syntax.ts";

/** What would become of one file. */
export interface Plan extends Rewrite {
  path: string;
  shown: string;
  original: Buffer;
  /** The result has more syntax errors than the original. */
  breaks: boolean;
}

interface Node {
  range: { byteOffset: Span; start: { line: number } };
}

interface Reported extends Node {
  metaVariables?: { single: Record<string, Node>; multi: Record<string, Node[]> };
}

/** Works out the new content of every file that matches, and writes to none. */
export async function planRewrites(
  job: Job,
  language: LanguageName,
  set: FileSet,
  run: Run,
  rule: Rule,
): Promise<Plan[]> {
  const matched = new Set<string>();
  await astGrepFiles(job, { ...run, cwd: set.root, onMatch: (match) => matched.add(fileOf(match)) }, set.files);
  const files = [...matched].sort();
  const originals: Buffer[] = [];
  for (const file of files) originals.push(await readFile(join(set.root, file), { signal: job.context.signal }));

  // Offsets are taken from private copies, so they fit the bytes that were read even if the files change.
  const matches = originals.map((): Match[] => []);
  const onMatch = (match: Json): void => void matches[Number(fileOf(match))]?.push(matchOf(match.value as Reported));
  await astGrepFiles(job, { ...run, onMatch }, await stage(job, originals));
  const before = await parseAll(job, language, originals);
  const rewrites: Rewrite[] = [];
  for (const [index, original] of originals.entries()) {
    await nextTurn(undefined, { signal: job.context.signal });
    rewrites.push(rewrite(original, matches[index] ?? [], rule, before[index]?.strings));
  }
  const results = rewrites.map(({ result }) => result);
  const after = await parseAll(job, language, results);
  return files.map((file, index) => ({
    ...(rewrites[index] as Rewrite),
    path: join(set.root, file),
    shown: set.shown(file),
    original: originals[index] as Buffer,
    breaks: (after[index]?.faults ?? 0) > (before[index]?.faults ?? 0),
  }));
}

function matchOf({ range, metaVariables }: Reported): Match {
  const captures: Match["captures"] = {};
  for (const [name, captured] of Object.entries({ ...metaVariables?.single, ...metaVariables?.multi })) {
    const nodes = [captured].flat();
    const [first, last] = [nodes[0], nodes.at(-1)];
    if (!first || !last) continue;
    const { start, end } = last.range.byteOffset;
    captures[name] = { start: first.range.byteOffset.start, last: start, end };
  }
  return { ...range.byteOffset, line: range.start.line + 1, captures };
}
