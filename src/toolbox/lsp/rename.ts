import type { PrepareRenameResult } from "vscode-languageserver-protocol";
import { firstFew } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, groupBy, type Paging, paged, paragraphs } from "../answer.ts";
import type { FileEdit } from "../write.ts";
import { preview } from "./apply.ts";
import { RefusedError } from "./client.ts";
import { completeRename } from "./complete-rename.ts";
import { fileEditsOf } from "./edit.ts";
import { rangeText } from "./format.ts";
import type { Place } from "./locations.ts";
import { checkName, isReserved } from "./names.ts";
import { packageNotes } from "./packages.ts";
import { at, type FileQuery, request } from "./query.ts";
import { sourceLines, sourceOf, uriOf } from "./source.ts";
import { queryTarget, type Target } from "./target.ts";
import { isLocalVariable, type Leftover, leftoversAnswer, leftoversOf, unsearchedNotes } from "./uses.ts";
import { followsDot, occurrences, textBefore, wordAt } from "./words.ts";

const NOTHING: Answer = { text: "There is nothing to rename at this position." };

export function prepareRename(target: Target, context: ToolContext): Promise<Answer> {
  return queryTarget(target, context, async (query, position) => {
    const { capabilities, client } = query.server;
    const provider = capabilities?.renameProvider;
    if (typeof provider !== "object" || !provider.prepareProvider) {
      throw new Error(`${client.name} cannot check a rename beforehand. Try lsp_rename, which changes nothing.`);
    }
    try {
      const found = await request<PrepareRenameResult | null>(query, "textDocument/prepareRename", at(query, position));
      if (!found) return NOTHING;
      if ("defaultBehavior" in found) return { text: "The symbol can be renamed." };
      const range = "range" in found ? found.range : found;
      const name = sourceLines(query.source)[range.start.line]?.slice(range.start.character, range.end.character);
      return { text: `${JSON.stringify(name)} at ${rangeText(range)} can be renamed.` };
    } catch (error) {
      if (error instanceof RefusedError) return { text: `This cannot be renamed. ${error.message}` };
      throw error;
    }
  });
}

export function rename(args: Target & Paging & { newName: string }, context: ToolContext): Promise<Answer> {
  const { newName } = args;
  return queryTarget(args, context, async (query, position) => {
    const {
      tree,
      launch: { language },
    } = query.server;
    const { word: name = "", start = position } = wordAt(query.source, position) ?? {};
    checkName(newName, language);
    const isPrivate = language.id === "typescript" && textBefore(tree, query.source.path, start).endsWith("#");
    if (newName === (isPrivate ? `#${name}` : name)) throw new Error(`The symbol is already named ${newName}`);
    if (newName.startsWith("#") && language.id === "typescript" && !isPrivate) {
      throw new Error(`${newName} is a private name, and ${name} is not private`);
    }

    const { replacements, operations } = await completeRename(query, position, name, newName);
    // In JavaScript a property may be named like a keyword.
    const isProperty = (place: Place): boolean => followsDot(tree, place);
    if (isReserved(newName, language) && !(language.id === "typescript" && replacements.some(isProperty))) {
      throw new Error(`"${newName}" is not a valid name in ${language.name}: it is a reserved word`);
    }
    const edits = [...groupBy(replacements, ({ path }) => path)].map(([path, edits]) => ({
      textDocument: { uri: uriOf(path), version: null },
      edits,
    }));
    const files = fileEditsOf({ documentChanges: [...edits, ...operations] }, query);
    if (files.length === 0) return NOTHING;

    const isLocal = await isLocalVariable(query, replacements);
    const leftovers = (await leftAfter(query, name, files)).filter(({ path }) => !isLocal || path === files[0]?.path);
    const shown = preview(
      { files, name, isLocal, renamed: { to: newName, named: leftovers.map(({ path }) => path) } },
      query,
      args,
    );
    const rest = leftoversAnswer({ name, leftovers }, args, query.show);
    const clashes = files.filter(
      ({ path, before }) => before && occurrences(sourceOf(path, before), newName).length > 0,
    );
    const clash = `"${newName}" already occurs in ${firstFew(
      clashes.map(({ path }) => query.show(path)),
      10,
    )}. Check that the two do not clash.`;
    const inPackages = isLocal || isPrivate ? [] : await packageNotes(query, name, replacements);
    const answer = {
      text: paragraphs(shown.text, rest.text),
      data: { ...shown.data, ...rest.data },
      notes: [...(clashes.length > 0 ? [clash] : []), ...inPackages, ...(isLocal ? [] : unsearchedNotes(query))],
    };
    return "nextOffset" in answer.data ? answer : paged(answer, args, leftovers);
  });
}

/** Where the old name would still be once the files are written. */
async function leftAfter(query: FileQuery, name: string, files: FileEdit[]): Promise<Leftover[]> {
  const edited = new Map(files.map((file) => [file.path, file.after]));
  return (await leftoversOf(query, name, [])).flatMap((leftover) => {
    if (!edited.has(leftover.path)) return leftover;
    const ranges = occurrences(sourceOf(leftover.path, edited.get(leftover.path) ?? Buffer.alloc(0)), name);
    return ranges.length > 0 ? { ...leftover, ranges } : [];
  });
}
