import type { Diagnostic, Position, Range } from "vscode-languageserver-protocol";
import { groupBy, type ShowPath } from "../answer.ts";

export type Finding = Diagnostic & { path: string };

export const SEVERITIES = ["error", "warning", "info", "hint"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** In the order of the protocol's numbers, which start at 1. */
export const SYMBOL_KINDS: readonly string[] = (
  "File Module Namespace Package Class Method Property Field Constructor Enum Interface Function Variable Constant " +
  "String Number Boolean Array Object Key Null EnumMember Struct Event Operator TypeParameter"
).split(" ");

/** Lines and characters both count from 1, as in compilers' messages. */
export function rangeText({ start, end }: Range): string {
  return compare(start, end) === 0 ? positionText(start) : `${positionText(start)}-${positionText(end)}`;
}

export function positionText({ line, character }: Position): string {
  return `${line + 1}:${character + 1}`;
}

/** A position in data, as the tools take it: the line from 1 and the character from 0. */
export function positionData({ line, character }: Position): Position {
  return { line: line + 1, character };
}

export function contains({ start, end }: Range, position: Position): boolean {
  return compare(start, position) <= 0 && compare(position, end) <= 0;
}

export function compare(a: Position, b: Position): number {
  return a.line - b.line || a.character - b.character;
}

export function severityOf({ severity }: Diagnostic): Severity {
  return SEVERITIES[(severity ?? 1) - 1] ?? "error";
}

export function kindName(kind: number): string {
  return SYMBOL_KINDS[kind - 1] ?? "Symbol";
}

export function textOf({ message }: Diagnostic): string {
  return typeof message === "string" ? message : message.value;
}

/** Diagnostics by file, as text and as data. */
export function findingsAnswer(findings: Finding[], show: ShowPath): { text: string; files: object[] } {
  const groups = [...groupBy(findings, ({ path }) => show(path))];
  const codeOf = ({ source, code }: Diagnostic): string =>
    [source, code].filter((part) => part !== undefined && part !== "").join(" ");
  const lines = groups.flatMap(([file, all]) => [
    file,
    ...all.map((each) => {
      const label = `${severityOf(each)}${codeOf(each) && ` [${codeOf(each)}]`}`;
      return `  ${rangeText(each.range)} ${label}: ${textOf(each).replaceAll("\n", "\n    ")}`;
    }),
  ]);
  const files = groups.map(([file, all]) => ({
    file,
    diagnostics: all.map((each) => ({
      ...positionData(each.range.start),
      endLine: each.range.end.line + 1,
      endCharacter: each.range.end.character,
      severity: severityOf(each),
      code: codeOf(each) || undefined,
      message: textOf(each),
    })),
  }));
  return { text: lines.join("\n"), files };
}

/** The most severe come first, so that they are on the first page. */
export function worstFirst(byPath: Iterable<[string, Diagnostic[]]>): Finding[] {
  return [...byPath]
    .flatMap(([path, all]) =>
      all.toSorted((a, b) => compare(a.range.start, b.range.start)).map((each) => ({ ...each, path })),
    )
    .sort((a, b) => (a.severity ?? 1) - (b.severity ?? 1));
}

export function isProblem({ severity = 1 }: Diagnostic): boolean {
  return severity <= 2;
}
