import type { WorkspaceSymbol } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, type Paging, paged, pageOf, pathShower } from "../answer.ts";
import { bodyOf } from "./extent.ts";
import { kindName, positionData, positionText, SYMBOL_KINDS } from "./format.ts";
import { requestLocations } from "./locations.ts";
import { namePosition, namesIn, outlineOf, pathName } from "./outline.ts";
import { queryFile } from "./query.ts";
import { findDefinitions } from "./search.ts";
import { pathOf, sourceIn } from "./source.ts";

export function documentSymbols(
  args: Paging & { file: string; depth?: number; kinds?: string[] },
  context: ToolContext,
): Promise<Answer> {
  const kinds = args.kinds?.map(knownKind);
  return queryFile(args.file, context, async (query) => {
    const all = (await outlineOf(query)).filter(
      ({ depth, kind }) => depth <= (args.depth ?? depth) && (!kinds?.length || kinds.includes(kind)),
    );
    const page = pageOf(all, args);
    const lines = page.map((each) => {
      // Once kinds are left out, indentation would no longer show what a symbol is in.
      const label = kinds?.length
        ? `${each.kind}: ${pathName(each)}`
        : `${"  ".repeat(each.depth - 1)}${each.kind}: ${each.label}`;
      const endLine = each.range.end.line + 1;
      return `${label} ${positionText(each.position)}${endLine > each.position.line + 1 ? ` to line ${endLine}` : ""}`;
    });
    const symbols = page.map((each) => ({
      name: pathName(each),
      kind: each.kind,
      ...positionData(each.position),
      endLine: each.range.end.line > each.position.line ? each.range.end.line + 1 : undefined,
    }));
    return paged({ text: lines.join("\n") || "No symbols found.", data: { total: all.length, symbols } }, args, all);
  });
}

export function workspaceSymbols(
  args: Paging & { query: string; file: string },
  context: ToolContext,
): Promise<Answer> {
  return queryFile(args.file, context, async (query) => {
    const found = await requestLocations<WorkspaceSymbol[] | null>(
      query,
      "workspace/symbol",
      { query: args.query },
      (all) => (all ?? []).map((symbol) => symbol.location),
    );
    const all = (found ?? []).toSorted((a, b) => +(b.name === args.query) - +(a.name === args.query));
    const lines: string[] = [];
    const symbols = pageOf(all, args).map(({ name, kind, containerName, location }) => {
      const path = pathOf(location.uri);
      const file = query.show(path);
      const source = sourceIn(query.server.tree, path);
      const range = "range" in location ? location.range : undefined;
      const position = range && source ? namePosition(source, namesIn(name).at(-1), range, range) : range?.start;
      const label = `${kindName(kind)}: ${name}${containerName ? ` (in ${containerName})` : ""}`;
      lines.push(`${label} ${file}${position ? `:${positionText(position)}` : ""}`);
      return {
        name,
        kind: kindName(kind),
        in: containerName || undefined,
        file,
        ...(position && positionData(position)),
      };
    });
    return paged({ text: listText(lines, all.length, args.query), data: { total: all.length, symbols } }, args, all);
  });
}

export async function findSymbol(
  args: Paging & { symbol: string; kind?: string; file?: string; body: boolean },
  context: ToolContext,
): Promise<Answer> {
  const kind = args.kind && knownKind(args.kind);
  const { result, notes } = await findDefinitions(args.symbol, args.file, true, context);
  const all = result.filter((each) => !kind || each.kind === kind);
  const show = await pathShower(context);
  const lines: string[] = [];
  const symbols = pageOf(all, args).map((match) => {
    const [name, file] = [pathName(match), show(match.source.path)];
    // Beside an exact match, the text of similar names is not what was asked for.
    const body = args.body && (match.isExact || !all[0]?.isExact) ? bodyOf(match.source, match) : undefined;
    lines.push(`${match.kind}: ${name} ${file}:${positionText(match.position)}${body ? `\n${body}\n` : ""}`);
    return { name, kind: match.kind, file, ...positionData(match.position), body };
  });
  const text = listText(lines, all.length, args.symbol);
  return paged({ text, data: { total: all.length, symbols }, notes }, args, all);
}

function listText(lines: string[], total: number, wanted: string): string {
  if (total === 0) return `No symbols match ${JSON.stringify(wanted)}.`;
  return `${counted(total, "symbol")}:\n${lines.join("\n").trimEnd()}`;
}

function knownKind(given: string): string {
  const kind = SYMBOL_KINDS.find((each) => each.toLowerCase() === given.toLowerCase());
  if (kind) return kind;
  throw new Error(`${JSON.stringify(given)} is not a kind of symbol. The kinds are ${SYMBOL_KINDS.join(", ")}.`);
}
