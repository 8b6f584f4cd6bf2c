import { join } from "node:path";
import { inSlices } from "../../time/slices.ts";
import type { Json } from "../../wire/json.ts";
import { astGrepFiles, fileOf, type Job, type Run, type Span } from "./ast-grep.ts";
import type { FileSet } from "./files.ts";
import type { LanguageName } from "./languages.ts";
import type { Filter } from "./relations.ts";
import { type Fixes, type Rewrite, rewrite } from "./rewrite.ts";
import type { Match, Reported, Rule } from "./rule.ts";
import { checkFor, type SlotCheck } from "./slots.ts";
import { parseAll, type Syntax } from "./syntax.ts";

/** What would become of one file. */
export interface Plan extends Rewrite {
  path: string;
  shown: string;
  original: Buffer;
  /** The result has more syntax errors than the original. */
  breaks: boolean;
}

interface Draft {
  file: string;
  original: Buffer;
  matches: Match[];
  fixes: Fixes;
  /** The original's syntax, once it is needed. */
  before?: Syntax | undefined;
  rewrite?: Rewrite;
  breaks?: boolean;
  /** The first result, if that one broke the syntax. */
  broken?: Rewrite;
  checks: SlotCheck[];
}

/** Works out the new content of every file that matches, and writes to none. */
export async function planRewrites(
  job: Job,
  language: LanguageName,
  set: FileSet,
  run: Run,
  rule: Rule,
  filter: Filter,
): Promise<Plan[]> {
  const drafts = await findMatches(job, set, run, filter);
  const parseOriginals = async (all: Draft[]): Promise<void> => {
    const unread = all.filter(({ before }) => !before);
    const parsed = await parseAll(
      job,
      language,
      unread.map(({ original }) => ({ bytes: original })),
    );
    for (const [index, draft] of unread.entries()) draft.before = parsed[index];
  };
  const spansLines = ({ original, matches }: Draft): boolean =>
    matches.some(({ start, end }) => original.subarray(start, end).includes("\n"));
  if (rule.language.indented?.except) await parseOriginals(drafts.filter(spansLines));

  // A file goes on to the next round only after it has gained brackets or given up a match, so the loop ends.
  for (let open = drafts; open.length > 0; ) {
    await inSlices(open.values(), job.context.signal, (draft) => rewriteDraft(draft, rule));
    // A plain call parses wherever the call that it replaces did, so checking one file is enough.
    const checked = rule.isCallToCall ? open.filter((draft) => draft.rewrite?.count).slice(0, 1) : open;
    const parsed = await parseAll(
      job,
      language,
      checked.map(({ rewrite, checks }) => ({ bytes: (rewrite as Rewrite).result, checks })),
    );
    await parseOriginals(checked.filter((_, index) => parsed[index]?.faults));
    open = checked.filter((draft, index) => {
      const { faults, nodes } = parsed[index] as Syntax;
      draft.breaks = faults > (draft.before?.faults ?? 0);
      if (draft.breaks && draft.fixes.size === 0) draft.broken = draft.rewrite as Rewrite;
      return applyFixes(draft, nodes);
    });
  }
  return drafts.map(({ file, original, rewrite, breaks = false, broken, fixes }) => {
    // Brackets did not repair the syntax, so the fault is in the replacement itself.
    const failed = [...fixes.values()].includes("leave") ? broken : undefined;
    const [path, shown] = [join(set.root, file), set.shown(file)];
    return { ...(failed ?? (rewrite as Rewrite)), path, shown, original, breaks: breaks || failed !== undefined };
  });
}

async function findMatches(job: Job, set: FileSet, run: Run, filter: Filter): Promise<Draft[]> {
  const drafts = new Map<string, Draft>();
  let changed: string | undefined;
  const onMatch = (json: Json): void => {
    const reported = json.value as Reported;
    if (!filter.accepts(reported.file, json)) return;
    const file = set.contents.has(reported.file) ? reported.file : fileOf(json).replace(/^\.\//, "");
    const original = set.contents.get(file) as Buffer;
    const draft: Draft = drafts.get(file) ?? { file, original, matches: [], fixes: new Map(), checks: [] };
    const match = matchOf(reported);
    // The file was read before ast-grep read it, and is compared again before it is written.
    if (original.toString("utf8", match.start, match.end) !== reported.text) changed = file;
    drafts.set(file, draft);
    draft.matches.push(match);
  };
  await astGrepFiles(job, { ...run, cwd: set.root, onMatch }, set.files);
  if (changed) throw new Error(`Nothing was written: ${set.shown(changed)} changed while it was searched. Try again.`);
  return [...drafts.values()].sort((a, b) => (a.file < b.file ? -1 : 1));
}

function rewriteDraft(draft: Draft, rule: Rule): void {
  const { original, matches, fixes, before } = draft;
  draft.rewrite = rewrite(original, matches, rule, fixes, before?.strings);
  const { slots, result } = draft.rewrite;
  if (slots.length === 0) draft.checks = [];
  else {
    const [source, text] = [original.toString("latin1"), result.toString("latin1")];
    draft.checks = slots.flatMap((slot) => checkFor(slot, text, source, rule.language) ?? []);
  }
}

/**
 * Fixes the innermost slots that failed their check, since that may also fix those around them. Returns false if none
 * failed.
 */
function applyFixes({ checks, fixes }: Draft, nodes: Set<number>): boolean {
  const failing = checks.filter(({ isCertain }, index) => isCertain || !nodes.has(index));
  let previous: Span | undefined;
  // Slots come in the order in which they end, so one that holds others comes right after them.
  for (const check of failing) {
    const { slot, fix } = check;
    if (!previous || previous.end <= check.start) fixes.set(fix === "leave" ? slot.match : slot.key, fix);
    previous = check;
  }
  return failing.length > 0;
}

function matchOf({ range, metaVariables }: Reported): Match {
  const captures: Match["captures"] = {};
  for (const [name, captured] of Object.entries({ ...metaVariables?.single, ...metaVariables?.multi })) {
    const [first, last] = Array.isArray(captured) ? [captured[0], captured.at(-1)] : [captured, captured];
    if (!first || !last) continue;
    const { start, end } = last.range.byteOffset;
    captures[name] = { start: first.range.byteOffset.start, last: start, end };
  }
  return { start: range.byteOffset.start, end: range.byteOffset.end, line: range.start.line + 1, captures };
}
