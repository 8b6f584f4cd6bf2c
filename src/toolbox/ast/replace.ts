import { counted, listed } from "../../text/count.ts";
import type { ToolContext, ToolOutput } from "../../tools/tool.ts";
import { outputOf, paged, pageOf, paragraphs } from "../answer.ts";
import { applyPlans } from "./apply.ts";
import { withJob } from "./ast-grep.ts";
import { listFiles } from "./files.ts";
import { LANGUAGES } from "./languages.ts";
import { misreadCalls } from "./misread.ts";
import { matcherFor, type Query } from "./pattern.ts";
import { type Plan, planRewrites } from "./plan.ts";
import { diffOf, type Hunk, hunksOf } from "./preview.ts";
import { filterFor } from "./relations.ts";
import { isPlainCall, nameWildcards, parseTemplate } from "./template.ts";

interface Replace extends Query {
  replacement: string;
  dryRun: boolean;
  offset: number;
}

const NOT_COMPILED = "No compiler or language server has checked the result.";
const MAX_CHANGES = 50;
const MAX_BROKEN_CHANGES = 5;

/** Previews or applies a rewrite. If it would break the syntax of any file, it changes none. */
export function replace(query: Replace, context: ToolContext): Promise<ToolOutput> {
  const { language, dryRun, replacement } = query;
  if (!dryRun && query.offset > 0) throw new Error("offset pages a preview. Leave it out to apply every change.");
  const template = parseTemplate(replacement, query.pattern);
  const pattern = nameWildcards(query.pattern);
  const isCallToCall = LANGUAGES[language].brackets !== undefined && isPlainCall(pattern) && isPlainCall(replacement);
  const rule = { pattern, template, language: LANGUAGES[language], isCallToCall };
  return withJob(context, async (job) => {
    const { run, warning } = await matcherFor(job, { pattern, language });
    const set = await listFiles(query, context, true);
    const filter = await filterFor(job, query, set);
    const misread = await misreadCalls(job, query, set);
    const plans = await planRewrites(job, language, set, run, rule, filter);
    refuseBroken(plans);
    const changed = plans.filter(({ original, result }) => !original.equals(result));
    const problems = dryRun ? undefined : await applyPlans(changed, context);

    const searched = `${counted(set.searched, "file")} searched`;
    const total = changed.reduce((sum, { count }) => sum + count, 0);
    const extent = `${counted(total, "match")} in ${counted(changed.length, "file")}; ${searched}`;
    let status = dryRun ? `Would replace ${extent}. Set dryRun to false to apply.` : `Replaced ${extent}.`;
    if (total === 0) status = `${plans.length === 0 ? "No matches" : "Nothing to change"}; ${searched}.`;
    const remarks = [warning ?? [], filter.warnings, misread, set.coverage].flat();

    const paging = { offset: query.offset, limit: MAX_CHANGES };
    const hunks = hunksOf(changed);
    const changes = pageOf(hunks, paging).map(shownChange);
    const skipped = plans.flatMap((plan) => plan.skipped.map(({ line, reason }) => `${plan.shown}:${line}: ${reason}`));
    // What was applied cannot be paged, so every match that was left is named at once.
    const left = dryRun ? pageOf(skipped, paging) : skipped;
    const cut = hunks.length > changes.length ? `Showing ${changes.length} of ${hunks.length} changes.` : undefined;
    const leftLines =
      left.length > 0 ? [`Matches not replaced (${skipped.length}):`, ...left.map((each) => `- ${each}`)] : [];
    const answer = {
      text: paragraphs([status, ...remarks, ...leftLines].join("\n"), problems?.text, ...changes.map(blockOf), cut),
      data: {
        status: cut ? `${status} ${cut}` : status,
        scope: remarks.join("\n") || undefined,
        notReplaced: left.length > 0 ? left : undefined,
        ...problems?.data,
        changes,
      },
      notes: problems?.notes ?? (dryRun || total === 0 ? [] : [NOT_COMPILED]),
    };
    return outputOf(dryRun ? paged(answer, paging, hunks, skipped) : answer);
  });
}

function refuseBroken(plans: Plan[]): void {
  const broken = plans.filter(({ breaks }) => breaks);
  if (broken.length === 0) return;
  const names = broken.map(({ shown }) => shown);
  const summary = listed("Nothing was written, because these files would no longer parse", names).join("\n");
  throw new Error(paragraphs(summary, ...hunksOf(broken).slice(0, MAX_BROKEN_CHANGES).map(shownChange).map(blockOf)));
}

function shownChange(hunk: Hunk): { file: string; line: number; diff: string } {
  return { file: hunk.plan.shown, line: hunk.line, diff: diffOf(hunk) };
}

function blockOf({ file, line, diff }: ReturnType<typeof shownChange>): string {
  return `${file}:${line}\n${diff}`;
}
