import { stat } from "node:fs/promises";
import { messageOf } from "../../text/message.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { needsApproval } from "../access.ts";
import { isWithin } from "../omc/confine.ts";
import { dataOutput } from "../omc/data.ts";
import { type JsonObject, readJson } from "../omc/json.ts";
import type { Project } from "../omc/project.ts";
import { type Entry, entryOf } from "./entry.ts";
import { scanObjects } from "./lines.ts";
import { matcherFor } from "./match.ts";
import { rootsOf, type Source, sourcesOf } from "./sources.ts";

export interface SearchRequest {
  query: string;
  limit: number;
  sessionId?: string | undefined;
  since?: string | undefined;
  project: string;
  caseSensitive: boolean;
  contextChars: number;
}

interface Hit {
  time: number;
  result: Omit<Entry, "text"> & { sourcePath: string; sourceType: string; line: number; excerpt: string };
}

const UNIT_MS: Readonly<Record<string, number>> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const MAX_SKIPPED = 20;

export async function searchSessions(project: Project, request: SearchRequest): Promise<ToolOutput> {
  const { query, limit, sessionId, since, caseSensitive } = request;
  const { signal } = project;
  const scope = request.project || "current";
  if (scope !== "current" && project.bounds)
    throw needsApproval("The search covers other projects' sessions", project.bounds);
  const earliest = since ? timeOf(since.trim()) : Number.NEGATIVE_INFINITY;
  const matcher = matcherFor(query, caseSensitive, request.contextChars);
  const inScope = scopeTest(project, scope);
  const skipped: string[] = [];
  let hits: Hit[] = [];
  let totalMatches = 0;
  let searchedFiles = 0;

  for await (const source of sourcesOf(project, scope !== "current", skipped)) {
    try {
      const { mtimeMs } = await stat(source.file);
      if (mtimeMs < earliest) continue;
      const visit = (object: JsonObject, line: number): void => {
        const { text, ...entry } = entryOf(object, source);
        const time = Date.parse(entry.timestamp ?? "") || mtimeMs;
        if (time < earliest || (sessionId && entry.sessionId !== sessionId)) return;
        const excerpt = matcher.excerpt(text);
        if (excerpt === undefined || !inScope(entry.projectPath, source)) return;
        totalMatches++;
        hits.push({ time, result: { ...entry, sourcePath: source.file, sourceType: source.type, line, excerpt } });
        if (hits.length >= 2 * limit) hits = newest(hits, limit);
      };
      if (source.file.endsWith(".json")) visit(readJson(source.file) ?? {}, 1);
      else {
        const note = await scanObjects(source.file, signal, visit, matcher.mayMatch);
        if (note) skipped.push(note);
      }
      searchedFiles++;
    } catch (error) {
      signal.throwIfAborted();
      const message = messageOf(error);
      skipped.push(message.includes(source.file) ? message : `${source.file}: ${message}`);
    }
  }

  if (skipped.length > MAX_SKIPPED) skipped.push(`and ${skipped.splice(MAX_SKIPPED).length} more`);
  return dataOutput({
    query,
    scope: {
      mode: ["current", "all"].includes(scope) ? scope : "project",
      project: scope,
      workingDirectory: project.root,
      leftOut:
        scope === "current" ? undefined : "Other projects' summaries and traces. Only their transcripts are read.",
      since,
      caseSensitive,
    },
    searchedFiles,
    totalMatches,
    note: totalMatches > limit ? `The newest ${limit} of ${totalMatches}. Raise limit for more.` : undefined,
    results: newest(hits, limit).map(({ result }) => result),
    skipped: skipped.length > 0 ? skipped : undefined,
  });
}

function scopeTest(project: Project, scope: string): (folder: string | undefined, source: Source) => boolean {
  if (scope === "all") return () => true;
  if (scope !== "current") {
    return (folder, { isOwn }) => (folder ?? (isOwn ? project.root : "")).toLowerCase().includes(scope.toLowerCase());
  }
  const roots = rootsOf(project);
  return (folder, { isOwn }) => (folder === undefined ? isOwn : roots.some((root) => isWithin(root, folder)));
}

function newest(hits: Hit[], limit: number): Hit[] {
  return hits.sort((a, b) => b.time - a.time || b.result.line - a.result.line).slice(0, limit);
}

function timeOf(since: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) *([mhdw])$/i.exec(since) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0);
  // Without a year, `Date.parse` would read "7" or "3 days" as some day in 2001.
  const time = /\d{4}/.test(since) ? Date.parse(since) : Number.NaN;
  if (Number.isNaN(time))
    throw new Error(`since: ${JSON.stringify(since)} is neither an age such as 12h or 7d, nor a date.`);
  return time;
}
