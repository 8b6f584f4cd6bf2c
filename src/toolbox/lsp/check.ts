import type { Diagnostic } from "vscode-languageserver-protocol";
import { firstFew } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { pathShower, type ShowPath } from "../answer.ts";
import { RefusedError } from "./client.ts";
import { diagnose, shallowNotes } from "./diagnostics.ts";
import type { LanguageServer } from "./language-server.ts";
import { launchFor } from "./launch.ts";
import { lease } from "./pool.ts";
import { readSource, type Source } from "./source.ts";
import { byWorkspace, type Workspace } from "./workspace.ts";

/** Other calls get their turn with the server between batches. */
const BATCH = 25;

export interface Report {
  checkers: Set<string>;
  checked: Set<string>;
  findings: Map<string, Diagnostic[]>;
  /** What was not checked, and why. */
  gaps: string[];
  notes: Set<string>;
  show: ShowPath;
}

export async function newReport(context: ToolContext): Promise<Report> {
  const show = await pathShower(context);
  return { checkers: new Set(), checked: new Set(), findings: new Map(), gaps: [], notes: new Set(), show };
}

/** Adds the diagnostics of each file to the report, or why it has none. */
export async function checkWithServers(files: string[], report: Report, context: ToolContext): Promise<void> {
  for (const workspace of await byWorkspace(files, context)) await checkWithServer(workspace, report, context);
}

async function checkWithServer(
  { language, root, files }: Workspace,
  report: Report,
  context: ToolContext,
): Promise<void> {
  const left = new Set(files);
  const checkBatch = async (server: LanguageServer): Promise<void> => {
    for (const path of [...left].slice(0, BATCH)) {
      context.progress(`Checking ${path}`);
      let source: Source | undefined;
      try {
        source = readSource(path);
        await server.open(source, context);
        report.findings.set(path, await diagnose({ server, source, context, show: report.show }));
        report.checked.add(path);
        for (const note of shallowNotes(path, server.client.name)) report.notes.add(note);
        report.checkers.add(`lsp (${server.client.name})`);
      } catch (error) {
        if (source && !(error instanceof RefusedError)) throw error;
        skip(report, [path], messageOf(error));
      }
      left.delete(path);
    }
  };
  try {
    const launch = await launchFor(language, root, context);
    while (left.size > 0) {
      for (const note of (await lease(launch, undefined, context, checkBatch)).notes) report.notes.add(note);
    }
  } catch (error) {
    context.signal.throwIfAborted();
    skip(report, [...left], messageOf(error));
  }
}

export function skip(report: Report, files: string[], reason: string): void {
  if (files.length > 0) report.gaps.push(`${firstFew(files.map(report.show), 1)}: ${reason}`);
}
