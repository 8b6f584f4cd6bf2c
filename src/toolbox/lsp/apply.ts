import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, groupBy, type Paging, paged, pageOf, paragraphs, pathShower } from "../answer.ts";
import { perServer } from "../per-server.ts";
import { checkWithServers, newReport, skip } from "./check.ts";
import { codeLanguageOf, languageOf } from "./configured.ts";
import { type FileEdit, hunksOf } from "./edit.ts";
import { findingsAnswer, isProblem, severityOf, textOf, worstFirst } from "./format.ts";
import type { FileQuery } from "./query.ts";
import { sourceIn } from "./source.ts";
import { currentTree } from "./tree.ts";
import { filesThatMayHold } from "./word-index.ts";
import { occurrences } from "./words.ts";
import { byWorkspace } from "./workspace.ts";
import { checkWritable, writeAll } from "./write.ts";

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
const MAX_CHECKED = 100;
const MAX_SHOWN = 100;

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
  const { files, name, renamed } = plan;
  const show = await pathShower(context);
  checkWritable(files, show);
  const edited = files.map(({ path }) => path);
  const holders = (await holdersOf(plan, context)).filter((path) => !edited.includes(path));
  const unseen = renamed ? holders.filter((path) => !renamed.named.includes(path)) : [];
  if (unseen.length > 0) {
    throw new Error(
      `Nothing was written: since the preview, "${name}" has come into ${firstFew(unseen.map(show), 10)}. Preview it again.`,
    );
  }

  const [before, after] = [await newReport(context), await newReport(context)];
  const affected = await affectedFiles(edited, holders, context);
  const checked = affected.slice(0, MAX_CHECKED);
  const absent = (side: "before" | "after"): string[] => files.flatMap((file) => (file[side] ? [] : file.path));
  const except = (paths: string[]): string[] => checked.filter((path) => !paths.includes(path));
  await checkWithServers(except(absent("before")), before, context);
  // Past this point a cancellation would leave nobody to read that the files were written.
  context.signal.throwIfAborted();
  writeAll(files, show);
  await checkWithServers(except(absent("after")), after, context);
  skip(after, affected.slice(MAX_CHECKED), `over the limit of ${MAX_CHECKED} files`);
  skip(
    after,
    edited.filter((path) => !languageOf(path, context)),
    "no language server handles it",
  );

  const givenUp = [...after.findings].flatMap(([path, all]) =>
    all.some(({ code }) => code === "fatal_too_many_errors") ? path : [],
  );
  skip(after, givenUp, "it has so many errors that its check stopped early");

  const introduced = worstFirst(
    [...after.findings].map(([path, all]) => [path, added(before.findings.get(path) ?? [], all, plan)]),
  );
  const findings = findingsAnswer(introduced.slice(0, MAX_SHOWN), show);
  const cut = introduced.length > MAX_SHOWN ? [`The first ${MAX_SHOWN} new problems are shown.`] : [];
  const written = edited.map(show);
  const count = introduced.length > 0 ? counted(introduced.length, "new problem") : "No new errors or warnings";
  const notChecked = after.gaps.length > 0 ? after.gaps : undefined;
  const checkedFiles = after.checked.size;
  return {
    text: paragraphs(
      `Wrote ${counted(written.length, "file")}: ${written.join(", ")}.`,
      checkedFiles > 0 &&
        `${count} in ${counted(checkedFiles, "checked file")}${findings.text ? `:\n${findings.text}` : "."}`,
      notChecked && `Not checked:\n${notChecked.join("\n")}`,
    ),
    data: { written, checkedFiles, newProblems: checkedFiles > 0 ? findings.files : undefined, notChecked },
    notes: [...cut, ...after.notes],
  };
}

async function holdersOf({ repository, name, isLocal }: PlannedEdit, context: ToolContext): Promise<string[]> {
  if (!name || isLocal) return [];
  const tree = await currentTree(repository, context);
  return (await filesThatMayHold(tree, name, context)).filter((path) => {
    const source = sourceIn(tree, path);
    return source && occurrences(source, name).length > 0;
  });
}

/** The edited files, and then those in the same workspaces that hold the symbol's name. */
async function affectedFiles(edited: string[], holders: string[], context: ToolContext): Promise<string[]> {
  const workspaces = await byWorkspace(
    [...edited, ...holders.filter((path) => codeLanguageOf(path, context))],
    context,
  );
  const reached = workspaces.flatMap(({ files }) => (edited.includes(files[0] ?? "") ? files : []));
  return reached.sort((a, b) => +edited.includes(b) - +edited.includes(a));
}

/** An edit moves lines and a rename changes messages, so neither counts in telling a new problem from an old one. */
export function added(
  before: Diagnostic[],
  after: Diagnostic[],
  { name = "", renamed }: Partial<PlannedEdit>,
): Diagnostic[] {
  const keyOf = (each: Diagnostic): string => {
    const text = textOf(each).replace(/[\p{ID_Continue}$]+/gu, (word) => (word === renamed?.to ? name : word));
    return `${severityOf(each)} ${each.code} ${text}`;
  };
  const old = groupBy(before, keyOf);
  return after.filter((each) => isProblem(each) && !old.get(keyOf(each))?.pop());
}
