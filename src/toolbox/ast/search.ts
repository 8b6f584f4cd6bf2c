import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { counted } from "../../text/count.ts";
import type { ToolContext, ToolOutput } from "../../tools/tool.ts";
import type { Json } from "../../wire/json.ts";
import { outputOf, paged, paragraphs } from "../answer.ts";
import { astGrepFiles, fileOf, withJob } from "./ast-grep.ts";
import { listFiles } from "./files.ts";
import { misreadCalls } from "./misread.ts";
import { matcherFor, type Query } from "./pattern.ts";
import { filterFor } from "./relations.ts";

interface Search extends Query {
  context: number;
  maxResults: number;
  offset: number;
}

interface Position {
  line: number;
  column: number;
}

interface Hit {
  file: string;
  start: Position;
  end: Position;
}

const MAX_MATCH_LINES = 30;
const MAX_LINE_CHARACTERS = 240;

/** Counts every match, and shows the first ones in the order of path and position. */
export function search(query: Search, context: ToolContext): Promise<ToolOutput> {
  return withJob(context, async (job) => {
    const { run, warning } = await matcherFor(job, query);
    const set = await listFiles(query, context);
    const filter = await filterFor(job, query, set);
    const { offset, maxResults: limit } = query;
    const matchedFiles = new Set<string>();
    let total = 0;
    let hits: Hit[] = [];
    const onMatch = (match: Json): void => {
      const file = fileOf(match);
      if (!filter.accepts(file, match)) return;
      total++;
      matchedFiles.add(file);
      const { start, end } = (match.get("range") as Json).value as Omit<Hit, "file">;
      hits.push({ file, start, end });
      if (hits.length > 2 * (offset + limit)) hits = hits.sort(byPlace).slice(0, offset + limit);
    };
    await astGrepFiles(job, { ...run, cwd: set.root, onMatch }, set.files);
    hits = hits.sort(byPlace).slice(offset, offset + limit);

    const searched = `${counted(set.searched, "file")} searched`;
    const cut = total > hits.length ? ` Showing ${offset > 0 ? "the next" : "the first"} ${hits.length}.` : "";
    const found = total === 0 ? "No matches" : `${counted(total, "match")} in ${counted(matchedFiles.size, "file")}`;
    const status = `${found}; ${searched}.${cut}`;
    const remarks = [warning ?? [], filter.warnings, await misreadCalls(job, query, set), set.coverage].flat();
    const matches: { file: string; line: number; code: string }[] = [];
    for (const file of new Set(hits.map((hit) => hit.file))) {
      const lines = (await readFile(join(set.root, file), "utf8")).replace(/^\uFEFF|\r?\n$/g, "").split(/\r?\n/);
      for (const hit of hits.filter((each) => each.file === file)) {
        matches.push({
          file: set.shown(file),
          line: hit.start.line + 1,
          code: excerpt(lines, hit, query.context).join("\n"),
        });
      }
    }
    const text = paragraphs(
      [status, ...remarks].join("\n"),
      ...matches.map(({ file, line, code }) => `${file}:${line}\n${code}`),
    );
    const data = { status, total, scope: remarks.join("\n") || undefined, matches };
    return outputOf(paged({ text, data }, { offset, limit }, { length: total }));
  });
}

function byPlace(a: Hit, b: Hit): number {
  if (a.file !== b.file) return a.file < b.file ? -1 : 1;
  return a.start.line - b.start.line || a.start.column - b.start.column;
}

function excerpt(lines: string[], { start, end }: Hit, around: number): string[] {
  const lastMatched = end.column === 0 && end.line > start.line ? end.line - 1 : end.line;
  const hidden = lastMatched - start.line + 1 - MAX_MATCH_LINES;
  const first = Math.max(0, start.line - around);
  const last = hidden > 0 ? lastMatched - hidden : lastMatched + around;
  const rows = lines.slice(first, last + 1).map((line, offset) => {
    const at = first + offset;
    const mark = at >= start.line && at <= lastMatched ? ">" : " ";
    return `${mark} ${at + 1}: ${clipped(line, at === start.line ? start.column : 0)}`;
  });
  return hidden > 0 ? [...rows, `> … the match goes on to line ${lastMatched + 1}`] : rows;
}

/** Of a long line, the part around `column`. */
function clipped(line: string, column: number): string {
  if (line.length <= MAX_LINE_CHARACTERS) return line;
  const from = Math.max(0, column - MAX_LINE_CHARACTERS / 4);
  const to = from + MAX_LINE_CHARACTERS;
  return `${from > 0 ? "…" : ""}${line.slice(from, to)}${to < line.length ? "…" : ""}`;
}
