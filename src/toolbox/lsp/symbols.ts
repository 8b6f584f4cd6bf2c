import type { DocumentSymbol, Range, SymbolInformation, WorkspaceSymbol } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { compare, listOf, locationText, rangeText, SYMBOL_KINDS } from "./format.ts";
import { requestLocations } from "./locations.ts";
import { queryFile, request } from "./query.ts";

type Outlined = DocumentSymbol | SymbolInformation;

export function documentSymbols({ file }: { file: string }, context: ToolContext): Promise<string> {
  return queryFile(file, context, async (query) => {
    const params = { textDocument: { uri: query.source.uri } };
    const symbols = await request<Outlined[] | null>(query, "textDocument/documentSymbol", params);
    return listOf(outline(symbols ?? [], "")) || "No symbols found.";
  });
}

export function workspaceSymbols(args: { query: string; file: string }, context: ToolContext): Promise<string> {
  return queryFile(args.file, context, async (query) => {
    const symbols = await requestLocations<WorkspaceSymbol[] | null>(
      query,
      "workspace/symbol",
      { query: args.query },
      (found) => (found ?? []).map((symbol) => symbol.location),
    );
    if (!symbols?.length) return `No symbols match ${JSON.stringify(args.query)}.`;
    const lines = symbols.map((symbol) => `${labelOf(symbol)} ${locationText(symbol.location)}`);
    return `${counted(lines.length, "symbol")}:\n${listOf(lines)}`;
  });
}

function outline(symbols: Outlined[], indent: string): string[] {
  const rangeOf = (symbol: Outlined): Range => ("range" in symbol ? symbol.range : symbol.location.range);
  return symbols
    .toSorted((a, b) => compare(rangeOf(a).start, rangeOf(b).start))
    .flatMap((symbol) => [
      `${indent}${labelOf(symbol)} [${rangeText(rangeOf(symbol))}]`,
      ...outline(("children" in symbol && symbol.children) || [], `${indent}  `),
    ]);
}

function labelOf({ kind, name, containerName }: Omit<WorkspaceSymbol, "location">): string {
  return `${SYMBOL_KINDS[kind - 1] ?? "Symbol"}: ${name}${containerName ? ` (in ${containerName})` : ""}`;
}
