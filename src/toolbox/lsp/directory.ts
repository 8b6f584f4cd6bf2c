import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import { findProgram } from "../programs.ts";
import { RefusedError } from "./client.ts";
import { diagnose } from "./diagnostics.ts";
import { diagnosticLines, listOf, type Severity, severityOf } from "./format.ts";
import type { LanguageServer } from "./language-server.ts";
import { type Language, languageOf, TYPESCRIPT } from "./languages.ts";
import { launchFor } from "./launch.ts";
import { lease } from "./pool.ts";
import { isBuildOutput, MAX_ENTRIES, visitProject } from "./project-files.ts";
import { locate, readSource } from "./source.ts";
import { compile } from "./tsc.ts";
import { workspaceOf } from "./workspace.ts";

const MAX_LSP_FILES = 5000;
const MAX_NAMED = 10;
/** Other calls get their turn with the server between batches. */
const BATCH = 25;

type Strategy = "tsc" | "lsp" | "auto";

interface Report {
  checkers: Set<string>;
  checked: Set<string>;
  findings: Map<string, Diagnostic[]>;
  /** What was not checked, and why. */
  gaps: string[];
  notes: Set<string>;
}

export async function directoryDiagnostics(
  { directory, strategy }: { directory: string; strategy: Strategy },
  context: ToolContext,
): Promise<string> {
  const folder = await locate(directory, context, "directory");
  const report: Report = { checkers: new Set(), checked: new Set(), findings: new Map(), gaps: [], notes: new Set() };
  let files = await sourcesIn(folder, report, context);
  if (strategy !== "lsp") files = await checkWithTsc(folder, files, strategy, report, context);
  if (strategy === "tsc") skip(report, files, "tsc checks only what tsconfig.json includes");
  else {
    skip(report, files.slice(MAX_LSP_FILES), `over the limit of ${MAX_LSP_FILES}; check a smaller directory`);
    for (const group of byWorkspace(files.slice(0, MAX_LSP_FILES), await context.project(), context.origin)) {
      await checkWithServer(group, report, context);
    }
  }
  if (report.checked.size > 0 || report.findings.size > 0) return reportText(report);
  throw new Error(`Nothing was checked in ${folder}: ${listOf(report.gaps) || "it has no source files"}`);
}

async function sourcesIn(folder: string, report: Report, context: ToolContext): Promise<string[]> {
  const files: string[] = [];
  const output: string[] = [];
  const complete = await visitProject(
    folder,
    {
      file: (path) => void (languageOf(path) && !languageOf(path)?.data && files.push(path)),
      enter: (path, name) => {
        if (isBuildOutput(name)) output.push(path);
        return !isBuildOutput(name);
      },
      unreadable: (_path, error) => void report.gaps.push(messageOf(error)),
    },
    context.signal,
  );
  if (!complete) report.gaps.push(`whatever lies past the first ${MAX_ENTRIES} files`);
  if (output.length > 0) report.notes.add(`Left out as build output: ${firstFew(output, MAX_NAMED)}.`);
  return files.sort();
}

/** Returns the files that are left for language servers. */
async function checkWithTsc(
  folder: string,
  files: string[],
  strategy: Strategy,
  report: Report,
  context: ToolContext,
): Promise<string[]> {
  const isProject = existsSync(join(folder, "tsconfig.json"));
  const tsc = isProject && (await findProgram("tsc", folder, context.origin));
  if (!tsc && strategy === "auto") return files;
  if (!isProject) throw new Error(`${folder} has no tsconfig.json, which strategy "tsc" needs`);
  if (!tsc) throw new Error("tsc is neither in the project nor on PATH. Install: npm install -D typescript");

  const { files: read, findings } = await compile(tsc, folder, context);
  report.findings = findings;
  report.checked = new Set(files.filter((path) => read.has(path)));
  if (findings.size > 0 || report.checked.size > 0) report.checkers.add("tsc");
  // A tsconfig.json that only refers to other projects passes with nothing read.
  if (report.checked.size === 0) return files;
  const excluded = files.filter((path) => languageOf(path) === TYPESCRIPT && !read.has(path));
  skip(report, excluded, 'not included by tsconfig.json; strategy "lsp" checks them');
  return files.filter((path) => languageOf(path) !== TYPESCRIPT);
}

interface Group {
  language: Language;
  root: string;
  files: string[];
}

function byWorkspace(files: string[], project: string, origin: ToolOrigin): Iterable<Group> {
  const roots = new Map<string, string>();
  const groups = new Map<string, Group>();
  for (const path of files) {
    const language = languageOf(path) as Language;
    const place = `${language.name}\0${dirname(path)}`;
    const root = roots.get(place) ?? workspaceOf(dirname(path), language, project, origin);
    roots.set(place, root);
    const key = `${language.name}\0${root}`;
    if (!groups.get(key)?.files.push(path)) groups.set(key, { language, root, files: [path] });
  }
  return groups.values();
}

async function checkWithServer({ language, root, files }: Group, report: Report, context: ToolContext): Promise<void> {
  const left = new Set(files);
  const checkBatch = async (server: LanguageServer): Promise<void> => {
    for (const path of [...left].slice(0, BATCH)) {
      context.progress(`Checking ${path}`);
      const source = await readSource(path).catch((error) => skip(report, [path], messageOf(error)));
      try {
        if (source) {
          await server.open(source, context);
          report.findings.set(path, await diagnose({ server, source, context }));
          report.checked.add(path);
          report.checkers.add(`lsp (${server.client.name})`);
        }
      } catch (error) {
        if (!(error instanceof RefusedError)) throw error;
        skip(report, [path], error.message);
      }
      left.delete(path);
    }
  };
  try {
    const launch = await launchFor(language, root, context.origin);
    while (left.size > 0) {
      for (const note of (await lease(launch, undefined, context, checkBatch)).notes) report.notes.add(note);
    }
  } catch (error) {
    context.signal.throwIfAborted();
    skip(report, [...left], messageOf(error));
  }
}

function skip(report: Report, files: string[], reason: string): void {
  if (files.length > 0) report.gaps.push(`${firstFew(files, 1)}: ${reason}`);
}

function reportText({ checkers, checked, findings, gaps, notes }: Report): string {
  const only = (diagnostics: Diagnostic[], ...levels: Severity[]): Diagnostic[] =>
    diagnostics.filter((each) => levels.includes(severityOf(each)));
  const total = (level: Severity): string => counted(only([...findings.values()].flat(), level).length, level);
  const lines = [...findings]
    .map(([path, all]) => ({ path, shown: only(all, "error", "warning"), fails: only(all, "error").length > 0 }))
    .filter(({ shown }) => shown.length > 0)
    .sort((a, b) => +b.fails - +a.fails)
    .flatMap(({ path, shown }) => [path, ...diagnosticLines(shown)]);
  const summary = `${total("error")} and ${total("warning")} in ${counted(checked.size, "checked file")}`;
  return [
    `${gaps.length > 0 ? "Partial check: " : ""}${summary}. Strategy: ${[...checkers].join(", ")}.`,
    listOf(lines),
    gaps.length > 0 && `Not checked:\n${listOf(gaps)}`,
    ...notes,
  ]
    .filter(Boolean)
    .join("\n\n");
}
