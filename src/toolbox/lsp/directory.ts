import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { counted, firstFew } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, type Paging, paged, pageOf, paragraphs } from "../answer.ts";
import { findProgram } from "../programs.ts";
import { checkWithServers, newReport, type Report, skip } from "./check.ts";
import { codeLanguageOf } from "./configured.ts";
import { shallowNotes } from "./diagnostics.ts";
import { findingsAnswer, isProblem, severityOf, worstFirst } from "./format.ts";
import { isBuildOutput, MAX_ENTRIES, packageFolders, visitProject } from "./project-files.ts";
import { locate } from "./source.ts";
import { isLinkToFolder } from "./tree.ts";
import { compile } from "./tsc.ts";

const MAX_LSP_FILES = 5000;
const MAX_NAMED = 10;

type Strategy = "tsc" | "lsp" | "auto";

export async function directoryDiagnostics(
  { directory, strategy, ...paging }: Paging & { directory: string; strategy: Strategy },
  context: ToolContext,
): Promise<Answer> {
  const folder = await locate(directory, context, "directory");
  const report = await newReport(context);
  let files = await sourcesIn(folder, report, context);
  if (strategy !== "lsp") files = await checkWithTsc(folder, files, strategy, report, context);
  if (strategy === "tsc") skip(report, files, "tsc checks only what tsconfig.json includes");
  else {
    skip(report, files.slice(MAX_LSP_FILES), `over the limit of ${MAX_LSP_FILES}; check a smaller directory`);
    await checkWithServers(files.slice(0, MAX_LSP_FILES), report, context);
  }
  if (report.checked.size > 0 || report.findings.size > 0) return answerOf(report, paging);
  throw new Error(
    `Nothing was checked in ${folder}: ${report.gaps.slice(0, paging.limit).join("\n") || "it has no source files"}`,
  );
}

async function sourcesIn(folder: string, report: Report, context: ToolContext): Promise<string[]> {
  const files: string[] = [];
  const output: string[] = [];
  const others: string[] = [];
  const complete = await visitProject(
    folder,
    {
      file: (path, isLink) => {
        if (codeLanguageOf(path, context)) files.push(path);
        else if (isLink && isLinkToFolder(path) && !packageFolders(path, basename(path)))
          others.push(report.show(path));
      },
      hidden: (path) => void others.push(report.show(path)),
      enter: (path, name) => {
        if (isBuildOutput(name)) output.push(report.show(path));
        return !isBuildOutput(name);
      },
      unreadable: (_path, error) => void report.gaps.push(messageOf(error)),
    },
    context.signal,
  );
  if (!complete) report.gaps.push(`whatever lies past the first ${MAX_ENTRIES} files`);
  if (output.length > 0) report.notes.add(`Left out as build output: ${firstFew(output, MAX_NAMED)}.`);
  if (others.length > 0) report.notes.add(`Left out as hidden or linked: ${firstFew(others, MAX_NAMED)}.`);
  return files.sort();
}

/** Returns the files that are left for language servers. */
async function checkWithTsc(
  folder: string,
  files: string[],
  strategy: Strategy,
  report: Report,
  context: ToolContext,
): Promise<string[]> {
  const isProject = existsSync(join(folder, "tsconfig.json"));
  const tsc = isProject && (await findProgram("tsc", folder, context.origin));
  if (!tsc && strategy === "auto") return files;
  if (!isProject) throw new Error(`${folder} has no tsconfig.json, which strategy "tsc" needs`);
  if (!tsc) throw new Error("tsc is neither in the project nor on PATH. Install: npm install -D typescript");

  const { files: read, findings } = await compile(tsc, folder, context);
  report.findings = findings;
  report.checked = new Set(files.filter((path) => read.has(path)));
  for (const note of [...report.checked].flatMap((path) => shallowNotes(path, "tsc"))) report.notes.add(note);
  if (findings.size > 0 || report.checked.size > 0) report.checkers.add("tsc");
  // A tsconfig.json that only refers to other projects passes with nothing read.
  if (report.checked.size === 0) return files;
  const isTypeScript = (path: string): boolean => codeLanguageOf(path, context)?.id === "typescript";
  const excluded = files.filter((path) => isTypeScript(path) && !read.has(path));
  skip(report, excluded, 'not included by tsconfig.json; strategy "lsp" checks them');
  return files.filter((path) => !isTypeScript(path));
}

function answerOf({ checkers, checked, findings, gaps, notes, show }: Report, paging: Paging): Answer {
  const problems = worstFirst(findings).filter(isProblem);
  const errors = problems.filter((each) => severityOf(each) === "error").length;
  const warnings = problems.length - errors;
  const summary = `${counted(errors, "error")} and ${counted(warnings, "warning")} in ${counted(checked.size, "checked file")}`;
  const strategy = [...checkers].join(", ");
  const { text, files } = findingsAnswer(pageOf(problems, paging), show);
  const notChecked = gaps.length > 0 ? pageOf(gaps, paging) : undefined;
  const answer = {
    text: paragraphs(
      `${notChecked ? "Partial check: " : ""}${summary}. Strategy: ${strategy}.`,
      text,
      notChecked && `Not checked:\n${notChecked.join("\n")}`,
    ),
    data: { errors, warnings, checkedFiles: checked.size, strategy, notChecked, files },
    notes: [...notes],
  };
  return paged(answer, paging, problems, gaps);
}
