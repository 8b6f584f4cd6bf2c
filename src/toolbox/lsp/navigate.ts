import type { Hover, Location, LocationLink } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { compare, listOf, locationText, rangeText } from "./format.ts";
import { requestLocations } from "./locations.ts";
import { queryPosition, request } from "./query.ts";
import type { Place } from "./source.ts";
import { unsearchedUses } from "./unsearched.ts";

export function hover(place: Place, context: ToolContext): Promise<string> {
  return queryPosition(place, context, async (query, at) => {
    const found = await request<Hover | null>(query, "textDocument/hover", at);
    const parts = [found?.contents ?? []].flat().map((part) => (typeof part === "string" ? part : part.value));
    const text = listOf(parts.join("\n\n").trim().split("\n"));
    if (!text) return "Nothing is known of this position.";
    return found?.range ? `${text}\n\nRange: ${rangeText(found.range)}` : text;
  });
}

export function definition(place: Place, context: ToolContext): Promise<string> {
  return queryPosition(place, context, async (query, at) => {
    const locations = targetsOf(await requestLocations(query, "textDocument/definition", at, targetsOf));
    return listOf(locations.map(locationText)) || "No definition found.";
  });
}

export function references(args: Place & { includeDeclaration: boolean }, context: ToolContext): Promise<string> {
  return queryPosition(args, context, async (query, at) => {
    const params = { ...at, context: { includeDeclaration: args.includeDeclaration } };
    const found = targetsOf(await requestLocations(query, "textDocument/references", params, targetsOf));
    found.sort((a, b) => (a.uri === b.uri ? compare(a.range.start, b.range.start) : a.uri < b.uri ? -1 : 1));
    const lines = [...new Set(found.map(locationText))];
    const text = lines.length > 0 ? `${counted(lines.length, "reference")}:\n${listOf(lines)}` : "No references found.";
    return text + (await unsearchedUses(query, at.position, found));
  });
}

function targetsOf(found: Location | (Location | LocationLink)[] | null): Location[] {
  return [found ?? []]
    .flat()
    .map((each) => ("targetUri" in each ? { uri: each.targetUri, range: each.targetSelectionRange } : each));
}
