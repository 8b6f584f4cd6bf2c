import { existsSync } from "node:fs";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, groupBy, paragraphs } from "../answer.ts";
import { checkWithServers, newReport, skip } from "./check.ts";
import { findingsAnswer, isProblem, severityOf, textOf, worstFirst } from "./format.ts";

/** Gives a word of a message as it was before the edit. */
type OldWord = (word: string) => string;

interface CheckedEdit {
  /** The files to check, the most important first. Some may not exist before the edit, or after it. */
  paths: string[];
  /** The files that may break but are not checked, and why. */
  unchecked: [paths: string[], reason: string][];
  oldWord?: OldWord;
  write(): void | Promise<void>;
}

const MAX_CHECKED = 100;
const MAX_SHOWN = 100;

/** Checks the files before and after an edit is written, and answers with the errors and warnings that are new. */
export async function writeAndCheck(edit: CheckedEdit, context: ToolContext): Promise<Answer> {
  const paths = edit.paths.slice(0, MAX_CHECKED);
  const [before, after] = [await newReport(context), await newReport(context)];
  const existing = paths.filter(existsSync);
  await checkWithServers(existing, before, context);
  // Past this point a cancellation would leave nobody to read that the files were written.
  context.signal.throwIfAborted();
  await edit.write();
  // If the first check of a file failed, its old problems would all look new.
  after.gaps.push(...before.gaps);
  const comparable = paths.filter((path) => before.checked.has(path) || !existing.includes(path));
  await checkWithServers(comparable.filter(existsSync), after, context);
  skip(after, edit.paths.slice(MAX_CHECKED), `over the limit of ${MAX_CHECKED} files`);
  for (const [unchecked, reason] of edit.unchecked) skip(after, unchecked, reason);
  const cutShort = [...after.findings].flatMap(([path, all]) =>
    all.some(({ code }) => code === "fatal_too_many_errors") ? path : [],
  );
  skip(after, cutShort, "it has so many errors that its check stopped early");

  const problems = worstFirst(
    [...after.findings].map(([path, all]) => [path, newProblems(before.findings.get(path) ?? [], all, edit.oldWord)]),
  );
  const { text, files } = findingsAnswer(problems.slice(0, MAX_SHOWN), after.show);
  const count = problems.length > 0 ? counted(problems.length, "new problem") : "No new errors or warnings";
  const checkedFiles = after.checked.size;
  const notChecked = after.gaps.length > 0 ? after.gaps : undefined;
  return {
    text: paragraphs(
      checkedFiles > 0 && `${count} in ${counted(checkedFiles, "checked file")}${text ? `:\n${text}` : "."}`,
      notChecked && `Not checked:\n${notChecked.join("\n")}`,
    ),
    data: { checkedFiles, newProblems: checkedFiles > 0 ? files : undefined, notChecked },
    notes: [...(problems.length > MAX_SHOWN ? [`The first ${MAX_SHOWN} new problems are shown.`] : []), ...after.notes],
  };
}

/** An edit moves lines and a rename changes messages, so neither counts in telling a new problem from an old one. */
function newProblems(before: Diagnostic[], after: Diagnostic[], oldWord: OldWord = (word) => word): Diagnostic[] {
  const keyOf = (each: Diagnostic): string =>
    `${severityOf(each)} ${each.code} ${textOf(each).replace(/[\p{ID_Continue}$]+/gu, oldWord)}`;
  const old = groupBy(before, keyOf);
  return after.filter((each) => isProblem(each) && !old.get(keyOf(each))?.pop());
}
