// typescript-language-server publishes diagnostics in unmarked stages, learns of changes on disk late, and creates
// files when it runs a refactoring. It also passes requests through to tsserver, whose answers have no such faults.
import { normalize } from "node:path";
import type { CodeAction, Diagnostic, DiagnosticSeverity, Range, WorkspaceEdit } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import { CHANGED, type Change } from "./changes.ts";
import type { LspClient } from "./client.ts";
import type { Documents } from "./documents.ts";
import { sourceIn, uriOf } from "./source.ts";
import type { FileTree } from "./tree.ts";

export const REFACTOR_COMMAND = "_typescript.applyRefactoring";
const SEVERITIES: Readonly<Record<string, DiagnosticSeverity>> = { error: 1, warning: 2, message: 3, suggestion: 4 };

interface Span {
  start: { line: number; offset: number };
  end: { line: number; offset: number };
}
interface Finding extends Span {
  text: string;
  category: string;
  code?: number;
  source?: string;
}
interface FileEdits {
  fileName: string;
  textChanges: (Span & { newText: string })[];
}

export async function checkFile(client: LspClient, file: string, context: ToolContext): Promise<Diagnostic[]> {
  const stages = ["syntactic", "semantic", "suggestion"].map((stage) =>
    ask<Finding[]>(client, `${stage}DiagnosticsSync`, { file }, context),
  );
  return (await Promise.all(stages)).flat().map((finding) => ({
    range: rangeOf(finding),
    message: finding.text,
    severity: SEVERITIES[finding.category],
    code: finding.code,
    source: finding.source ?? "typescript",
  }));
}

/** The files of the project that `file` belongs to. */
export async function projectFiles(client: LspClient, file: string, context: ToolContext): Promise<Set<string>> {
  const info = await ask<{ fileNames: string[] }>(client, "projectInfo", { file, needFileNameList: true }, context);
  return new Set(info.fileNames.map(normalize));
}

export async function reloadFiles(
  client: LspClient,
  documents: Documents,
  tree: FileTree,
  changes: Change[],
  context: ToolContext,
): Promise<void> {
  const files = changes.map(({ path }) => path).filter((path) => documents.versionOf(path) === undefined);
  // As a file is closed, tsserver forgets it if it is gone, and reads it again only if it was opened with a new text.
  // Both requests go out at once, so none is left open.
  const openFiles = files.map((file) => ({ file, fileContent: sourceIn(tree, file)?.text }));
  const steps = [
    ask(client, "updateOpen", { openFiles }, context),
    ask(client, "updateOpen", { closedFiles: files }, context),
  ];
  if (changes.some(({ type }) => type !== CHANGED)) steps.push(ask(client, "reloadProjects", {}, context));
  await Promise.all(steps);
}

export async function quickFixes(
  client: LspClient,
  file: string,
  { range: { start, end }, code }: Diagnostic,
  context: ToolContext,
): Promise<CodeAction[]> {
  const args = {
    file,
    startLine: start.line + 1,
    startOffset: start.character + 1,
    endLine: end.line + 1,
    endOffset: end.character + 1,
    errorCodes: [code],
  };
  const fixes = await ask<{ description: string; changes: FileEdits[] }[]>(client, "getCodeFixes", args, context);
  return fixes.map((fix) => ({ title: fix.description, kind: "quickfix", edit: editOf(fix.changes) }));
}

export async function refactorEdit(client: LspClient, args: object, context: ToolContext): Promise<WorkspaceEdit> {
  type Refactoring = { edits: FileEdits[]; notApplicableReason?: string };
  const { edits, notApplicableReason } = await ask<Refactoring>(client, "getEditsForRefactor", args, context);
  if (notApplicableReason) throw new Error(notApplicableReason);
  return editOf(edits);
}

async function ask<Body>(client: LspClient, command: string, args: object, context: ToolContext): Promise<Body> {
  const response = await client.request<{ type: string; body: Body } | null>(
    "workspace/executeCommand",
    { command: "typescript.tsserverRequest", arguments: [command, args] },
    context,
  );
  if (response?.type === "response") return response.body;
  throw new Error(
    `${client.name} gave no answer to tsserver's ${command} (${response?.type ?? "it needs version 4.4 or later"})`,
  );
}

function editOf(files: FileEdits[]): WorkspaceEdit {
  return {
    documentChanges: files.flatMap(({ fileName, textChanges }) => {
      const uri = uriOf(fileName);
      const edits = textChanges.map((change) => ({ range: rangeOf(change), newText: change.newText }));
      return [
        ...(textChanges[0]?.start.line === 0 ? [{ kind: "create" as const, uri }] : []),
        { textDocument: { uri, version: null }, edits },
      ];
    }),
  };
}

/** tsserver counts from 1, but gives 0 in a new file. */
function rangeOf({ start, end }: Span): Range {
  const position = ({ line, offset }: Span["start"]): Range["start"] => ({
    line: Math.max(0, line - 1),
    character: Math.max(0, offset - 1),
  });
  return { start: position(start), end: position(end) };
}
