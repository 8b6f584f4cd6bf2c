import type { Diagnostic, Location, Position, Range, WorkspaceEdit } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import { pathOf } from "./source.ts";

export const SEVERITIES = ["error", "warning", "info", "hint"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** In the order of the protocol's numbers, which start at 1. */
export const SYMBOL_KINDS: readonly string[] = (
  "File Module Namespace Package Class Method Property Field Constructor Enum Interface Function Variable Constant " +
  "String Number Boolean Array Object Key Null EnumMember Struct Event Operator TypeParameter"
).split(" ");

const MAX_LINES = 500;
/** Edits are of use only as a whole, so far more of them are shown. */
const MAX_EDIT_LINES = 5000;

export function listOf(lines: string[], limit: number = MAX_LINES): string {
  if (lines.length <= limit) return lines.join("\n");
  return [...lines.slice(0, limit), `(List cut: ${limit} of ${lines.length} lines shown.)`].join("\n");
}

/** Lines and characters both count from 1, as in compilers' messages. */
export function rangeText({ start, end }: Range): string {
  const text = ({ line, character }: Position): string => `${line + 1}:${character + 1}`;
  return compare(start, end) === 0 ? text(start) : `${text(start)}-${text(end)}`;
}

export function locationText({ uri, range }: Pick<Location, "uri"> & Partial<Location>): string {
  return range ? `${pathOf(uri)}:${rangeText(range)}` : pathOf(uri);
}

export function compare(a: Position, b: Position): number {
  return a.line - b.line || a.character - b.character;
}

export function severityOf({ severity }: Diagnostic): Severity {
  return SEVERITIES[(severity ?? 1) - 1] ?? "error";
}

/** The most severe come first, so that they are kept if the list is cut. */
export function diagnosticLines(diagnostics: Diagnostic[]): string[] {
  return diagnostics
    .toSorted((a, b) => (a.severity ?? 1) - (b.severity ?? 1) || compare(a.range.start, b.range.start))
    .map((diagnostic) => {
      const { range, source, code, message } = diagnostic;
      const origin = [source, code].filter((part) => part !== undefined && part !== "").join(" ");
      const text = (typeof message === "string" ? message : message.value).replaceAll("\n", "\n    ");
      return `  ${rangeText(range)} ${severityOf(diagnostic)}${origin && ` [${origin}]`}: ${text}`;
    });
}

/** Undefined if it would change nothing. */
export function editText(edit: WorkspaceEdit | null | undefined): string | undefined {
  const lines: string[] = [];
  const files = new Set<string>();
  let count = 0;
  for (const change of changesOf(edit)) {
    if ("kind" in change) {
      const paths = (change.kind === "rename" ? [change.oldUri, change.newUri] : [change.uri]).map(pathOf);
      lines.push(`${change.kind} ${paths.join(" to ")}`);
      files.add(paths[0] ?? "");
    } else if (change.edits.length > 0) {
      const path = pathOf(change.textDocument.uri);
      lines.push(path);
      files.add(path);
      count += change.edits.length;
      for (const each of change.edits.toSorted((a, b) => compare(a.range.start, b.range.start))) {
        lines.push(
          `  ${rangeText(each.range)} ${JSON.stringify("newText" in each ? each.newText : each.snippet.value)}`,
        );
      }
    }
  }
  if (lines.length === 0) return undefined;
  return `${counted(count, "edit")} in ${counted(files.size, "file")}, not applied:\n${listOf(lines, MAX_EDIT_LINES)}`;
}

/** The protocol has two forms of an edit. This gives either as the newer. */
export function changesOf(edit: WorkspaceEdit | null | undefined): NonNullable<WorkspaceEdit["documentChanges"]> {
  const older = Object.entries(edit?.changes ?? {});
  return edit?.documentChanges ?? older.map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }));
}
