import type { Json } from "../../wire/json.ts";
import { astGrep, astGrepFiles, fileOf, type Job, type Run, type Span } from "./ast-grep.ts";
import type { FileSet } from "./files.ts";
import { LANGUAGES, type LanguageName } from "./languages.ts";
import { matcherFor, type Query } from "./pattern.ts";
import type { Reported } from "./rule.ts";

type Relation = "inside" | "has" | "pattern";

interface Found extends Span {
  texts: Record<string, string>;
}

export interface Filter {
  accepts(file: string, match: Json): boolean;
  warnings: string[];
}

const HOLDS: Record<Relation, (match: Span, other: Span) => boolean> = {
  inside: (match, other) => surrounds(other, match),
  has: (match, other) => surrounds(match, other),
  pattern: (match, other) => match.start === other.start && match.end === other.end,
};

/**
 * Applies `inside`, `has` and `not`. ast-grep's own rules are not used, because they obey `ast-grep-ignore` comments.
 */
export async function filterFor(job: Job, query: Query, set: FileSet): Promise<Filter> {
  const { inside, has, not, language } = query;
  const warnings: string[] = [];
  const tests: ((file: string, match: Found) => boolean)[] = [];
  for (const [wanted, relations] of [
    [true, { inside, has }],
    [false, typeof not === "string" ? { pattern: not } : { ...not }],
  ] as const) {
    for (const [relation, pattern] of Object.entries(relations) as [Relation, string | undefined][]) {
      if (pattern === undefined) continue;
      const byKind = await kindRun(job, language, relation, pattern);
      const { run, warning } = byKind ? { run: byKind } : await matcherFor(job, { pattern, language });
      if (warning) warnings.push(`${wanted ? relation : "not"}: ${warning}`);
      const byFile = new Map<string, Found[]>();
      const onMatch = (match: Json): void => {
        const found = foundOf(match);
        if (!byFile.get(fileOf(match))?.push(found)) byFile.set(fileOf(match), [found]);
      };
      await astGrepFiles(job, { ...run, cwd: set.root, onMatch }, set.files);
      const isRelated = (match: Found, other: Found): boolean => HOLDS[relation](match, other) && agree(match, other);
      tests.push((file, match) => (byFile.get(file) ?? []).some((other) => isRelated(match, other)) === wanted);
    }
  }
  return { warnings, accepts: (file, match) => tests.every((test) => test(file, foundOf(match))) };
}

/**
 * A single word means a kind of node if the grammar has that kind. For `inside` it must be one, since nothing can lie
 * inside a name.
 */
async function kindRun(job: Job, language: LanguageName, relation: Relation, word: string): Promise<Run | undefined> {
  if (!(relation === "inside" ? /^[a-z_]+$/ : /^[a-z]+(_[a-z]+)+$/).test(word)) return undefined;
  const run: Run = { command: "run", language: LANGUAGES[language].matchAs ?? language, options: [`--kind=${word}`] };
  try {
    await astGrep(job, { ...run, options: [...run.options, "--stdin"] }, []);
    return run;
  } catch (error) {
    job.context.signal.throwIfAborted();
    if (relation !== "inside") return undefined;
    throw new Error(`inside: ${language} has no kind of node called ${word}. Give a pattern.`, { cause: error });
  }
}

function foundOf(match: Json): Found {
  const { range, metaVariables } = match.value as Reported;
  const captures = Object.entries({ ...metaVariables?.single, ...metaVariables?.multi });
  const texts = captures.map(([name, nodes]) => [name, [nodes].flat().reduce((all, { text }) => all + text, "")]);
  return { ...range.byteOffset, texts: Object.fromEntries(texts) };
}

function surrounds(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end && !HOLDS.pattern(outer, inner);
}

/** A meta-variable that two patterns share stands for the same code in both. */
function agree(match: Found, other: Found): boolean {
  return Object.entries(other.texts).every(([name, text]) => (match.texts[name] ?? text) === text);
}
