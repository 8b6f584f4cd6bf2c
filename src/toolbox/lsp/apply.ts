import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { counted, firstFew } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, groupBy, type Paging, paged, pageOf, paragraphs, pathShower } from "../answer.ts";
import { perServer } from "../per-server.ts";
import { checkWritable, type FileEdit, writeAll } from "../write.ts";
import { codeLanguageOf, languageOf } from "./configured.ts";
import { hunksOf } from "./edit.ts";
import { writeAndCheck } from "./new-problems.ts";
import type { FileQuery } from "./query.ts";
import { sourceIn } from "./source.ts";
import { currentTree } from "./tree.ts";
import { filesThatMayHold } from "./word-index.ts";
import { occurrences } from "./words.ts";
import { byWorkspace } from "./workspace.ts";

export interface PlannedEdit {
  files: FileEdit[];
  repository: string;
  /** The name of the symbol that is edited. The files that hold it may break. */
  name?: string;
  /** True for a local variable, whose name means something else in other files. */
  isLocal?: boolean;
  /** For a rename: the new name, and the files in which the preview named leftovers of the old. */
  renamed?: { to: string; named: string[] };
}

const MAX_PREVIEWS = 100;

const previewsOf = perServer(() => new LRUCache<string, PlannedEdit>({ max: MAX_PREVIEWS }));

/** Keeps an edit for `lsp_apply`, and shows a page of its diff. */
export function preview(plan: Omit<PlannedEdit, "repository">, query: FileQuery, paging: Paging): Answer {
  const id = `edit_${randomBytes(4).toString("hex")}`;
  previewsOf(query.context).set(id, { ...plan, repository: query.server.tree.root });
  const hunks = hunksOf(plan.files, query.show);
  const files = [...groupBy(pageOf(hunks, paging), ({ file }) => file)].map(([file, all]) => ({
    file,
    diff: all.map(({ hunk }) => hunk).join("\n"),
  }));
  const status = `${counted(plan.files.length, "file")} to change, not applied. lsp_apply writes it`;
  const text = [`${id}: ${status}.`, ...files.flatMap(({ file, diff }) => [file, diff])].filter(Boolean).join("\n");
  return paged({ text, data: { id, status, files } }, paging, hunks);
}

export async function applyPreview({ id }: { id: string }, context: ToolContext): Promise<Answer> {
  const previews = previewsOf(context);
  const plan = previews.get(id);
  if (!plan) {
    throw new Error(
      `There is no edit ${id}. An id works once, and only in the gateway that gave it. Preview the edit again. ` +
        "Each `mcp-facade call` starts a new gateway, so preview and apply over one connection, as a host does.",
    );
  }
  const answer = await applyEdit(plan, context);
  previews.delete(id);
  return answer;
}

/** Writes an edit, and answers with the errors and warnings that were not there before it. */
export async function applyEdit(plan: PlannedEdit, context: ToolContext): Promise<Answer> {
  const { files, name = "", renamed } = plan;
  const show = await pathShower(context);
  checkWritable(files, show);
  const edited = files.map(({ path }) => path);
  const filesHolding = (await filesWithName(plan, context)).filter((path) => !edited.includes(path));
  const unseen = renamed ? filesHolding.filter((path) => !renamed.named.includes(path)) : [];
  if (unseen.length > 0) {
    throw new Error(
      `Nothing was written: since the preview, "${name}" has come into ${firstFew(unseen.map(show), 10)}. Preview it again.`,
    );
  }

  const paths = await affectedFiles(edited, filesHolding, context);
  const elsewhere = filesHolding.filter((path) => codeLanguageOf(path, context) && !paths.includes(path));
  const { text, data, notes } = await writeAndCheck(
    {
      paths,
      unchecked: [
        [edited.filter((path) => !languageOf(path, context)), "no language server handles it"],
        [elsewhere, `"${name}" occurs there, but in another workspace or language`],
      ],
      oldWord: (word) => (word === renamed?.to ? name : word),
      write: () => writeAll(files, show),
    },
    context,
  );
  const written = edited.map(show);
  const summary = `Wrote ${counted(written.length, "file")}: ${written.join(", ")}.`;
  return { text: paragraphs(summary, text), data: { written, ...data }, notes };
}

async function filesWithName({ repository, name, isLocal }: PlannedEdit, context: ToolContext): Promise<string[]> {
  if (!name || isLocal) return [];
  const tree = await currentTree(repository, context);
  return (await filesThatMayHold(tree, name, context)).filter((path) => {
    const source = sourceIn(tree, path);
    return source && occurrences(source, name).length > 0;
  });
}

/** The edited files, and then those in the same workspaces that hold the symbol's name. */
async function affectedFiles(edited: string[], filesHolding: string[], context: ToolContext): Promise<string[]> {
  const workspaces = await byWorkspace(
    [...edited, ...filesHolding.filter((path) => codeLanguageOf(path, context))],
    context,
  );
  const reached = workspaces.flatMap(({ files }) => (edited.includes(files[0] ?? "") ? files : []));
  return reached.sort((a, b) => +edited.includes(b) - +edited.includes(a));
}
