import { counted, listed } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { applyPlans } from "./apply.ts";
import { withJob } from "./ast-grep.ts";
import { listFiles } from "./files.ts";
import { LANGUAGES } from "./languages.ts";
import { matcherFor, type Query } from "./pattern.ts";
import { type Plan, planRewrites } from "./plan.ts";
import { nameWildcards, parseTemplate } from "./template.ts";

interface Replace extends Query {
  replacement: string;
  dryRun: boolean;
}

const MAX_CHANGES = 50;
const MAX_BROKEN_CHANGES = 5;
const MAX_CHANGE_CHARACTERS = 1000;

/** Previews or applies a rewrite. If it would break the syntax of any file, it changes none. */
export function replace(query: Replace, context: ToolContext): Promise<string> {
  const { language, dryRun } = query;
  const template = parseTemplate(query.replacement, query.pattern);
  const pattern = nameWildcards(query.pattern);
  const rule = { pattern, template, language: LANGUAGES[language] };
  return withJob(context, async (job) => {
    const { run, warning } = await matcherFor(job, { ...query, pattern });
    const set = await listFiles(query, context);
    const plans = await planRewrites(job, language, set, run, rule);
    refuseBroken(plans);
    const changed = plans.filter(({ original, result }) => !original.equals(result));
    if (!dryRun) await applyPlans(changed, context.signal);

    const skipped = plans.flatMap((plan) => plan.skipped.map(({ line, reason }) => `${plan.shown}:${line}: ${reason}`));
    const searched = `${counted(set.searched, "file")} searched`;
    const total = changed.reduce((sum, { count }) => sum + count, 0);
    const extent = `${counted(total, "match")} in ${counted(changed.length, "file")}; ${searched}`;
    let headline = dryRun ? `Would replace ${extent}. Set dryRun to false to apply.` : `Replaced ${extent}.`;
    if (total === 0) headline = `${plans.length === 0 ? "No matches" : "Nothing to change"}; ${searched}.`;
    const summary = [headline, warning ?? [], set.coverage, listed("Matches not replaced", skipped)].flat().join("\n");
    return [summary, ...changesOf(changed, MAX_CHANGES)].join("\n\n");
  });
}

function refuseBroken(plans: Plan[]): void {
  const broken = plans.filter(({ breaks }) => breaks);
  if (broken.length === 0) return;
  const names = broken.map(({ shown }) => shown);
  const summary = listed("Nothing was written, because these files would no longer parse", names).join("\n");
  throw new Error([summary, ...changesOf(broken, MAX_BROKEN_CHANGES)].join("\n\n"));
}

function changesOf(plans: Plan[], limit: number): string[] {
  const all = plans.flatMap(({ shown, changes }) => changes.map((change) => ({ shown, ...change })));
  const blocks = all
    .slice(0, limit)
    .map(({ shown, line, before, after }) => `${shown}:${line}\n${marked("-", before)}\n${marked("+", after)}`);
  return all.length > limit ? [...blocks, `Showing the first ${limit} of ${all.length} changes.`] : blocks;
}

function marked(mark: string, code: string): string {
  const more = code.length - MAX_CHANGE_CHARACTERS;
  const shown = more > 0 ? `${code.slice(0, MAX_CHANGE_CHARACTERS)}… (${more} more characters)` : code;
  return `${mark} ${shown.replace(/\r?\n/g, `\n${mark} `)}`;
}
