import type { Location, PrepareRenameResult, WorkspaceEdit } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import { RefusedError } from "./client.ts";
import { changesOf, editText, rangeText } from "./format.ts";
import { requestLocations } from "./locations.ts";
import { queryPosition, request } from "./query.ts";
import { linesOf, type Place } from "./source.ts";
import { unsearchedUses } from "./unsearched.ts";

const NOTHING = "There is nothing to rename at this position.";

export function prepareRename(place: Place, context: ToolContext): Promise<string> {
  return queryPosition(place, context, async (query, at) => {
    const { capabilities, client } = query.server;
    const provider = capabilities?.renameProvider;
    if (typeof provider !== "object" || !provider.prepareProvider) {
      throw new Error(`${client.name} cannot check a rename beforehand. Try lsp_rename, which changes nothing.`);
    }
    try {
      const found = await request<PrepareRenameResult | null>(query, "textDocument/prepareRename", at);
      if (!found) return NOTHING;
      if ("defaultBehavior" in found) return "The symbol can be renamed.";
      const range = "range" in found ? found.range : found;
      const name = linesOf(query.source.text)[range.start.line]?.slice(range.start.character, range.end.character);
      return `${JSON.stringify(name)} at ${rangeText(range)} can be renamed.`;
    } catch (error) {
      if (error instanceof RefusedError) return `This cannot be renamed. ${error.message}`;
      throw error;
    }
  });
}

export function rename(args: Place & { newName: string }, context: ToolContext): Promise<string> {
  return queryPosition(args, context, async (query, at) => {
    const edit = await requestLocations(query, "textDocument/rename", { ...at, newName: args.newName }, placesOf);
    const text = editText(edit);
    return text ? text + (await unsearchedUses(query, at.position, placesOf(edit))) : NOTHING;
  });
}

function placesOf(edit: WorkspaceEdit | null): Location[] {
  return changesOf(edit).flatMap((change) =>
    "kind" in change ? [] : change.edits.map(({ range }) => ({ uri: change.textDocument.uri, range })),
  );
}
