import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Json } from "../../wire/json.ts";
import { astGrepFiles, fileOf, type Job, type Span } from "./ast-grep.ts";
import { LANGUAGES, type LanguageName } from "./languages.ts";

export interface Syntax {
  /** Parts that the grammar could not read, and tokens that it had to make up. */
  faults: number;
  /** Strings that span lines, in a language whose indentation has meaning. */
  strings: Span[];
}

/** Parses each text with the language's own grammar. */
export async function parseAll(job: Job, language: LanguageName, texts: Buffer[]): Promise<Syntax[]> {
  const results = texts.map((): Syntax => ({ faults: 0, strings: [] }));
  const onMatch = (match: Json): void => {
    const syntax = results[Number(fileOf(match))] as Syntax;
    const rule = match.get("ruleId")?.string;
    if (rule === "string") syntax.strings.push(match.get("range")?.get("byteOffset")?.value as Span);
    else if (rule === "missing") syntax.faults += match.get("message")?.string?.length ?? 0;
    else syntax.faults++;
  };
  const rules = rulesFor(language).map((rule) => JSON.stringify({ language, ...rule }));
  const options = [`--inline-rules=${rules.join("\n---\n")}`];
  await astGrepFiles(job, { command: "scan", language, options, onMatch }, await stage(job, texts.map(unsuppressed)));
  return results;
}

/** Writes the texts to the scratch folder, each named by its index. */
export async function stage({ scratch, context }: Job, texts: Buffer[]): Promise<string[]> {
  for (const [index, text] of texts.entries()) {
    await writeFile(join(scratch, `${index}`), text, { signal: context.signal });
  }
  return texts.map((_, index) => `${index}`);
}

function rulesFor(language: LanguageName): object[] {
  const { root, mayBeEmpty = root, laxLists = [], indented } = LANGUAGES[language];
  const empty = { regex: "^$", not: { kind: mayBeEmpty } };
  const strayComma = { regex: "^,$", follows: { regex: "^[,({]$" } };
  return [
    { id: "error", rule: { kind: "ERROR" } },
    ...laxLists.map((kind) => ({ id: kind, rule: { kind, has: strayComma } })),
    // A rule must name kinds, and a made-up token can be of any. A rewriter need not, so one writes a mark for each.
    {
      id: "missing",
      rule: { kind: root, pattern: "$ALL", has: { ...empty, stopBy: "end" } },
      rewriters: [{ id: "mark", rule: empty, fix: "x" }],
      transform: { MARKS: { rewrite: { source: "$ALL", rewriters: ["mark"], joinBy: "" } } },
      message: "$MARKS",
    },
    ...(indented?.except ? [{ id: "string", rule: { kind: indented.except, regex: "\\n" } }] : []),
  ];
}

/** `scan` obeys `ast-grep-ignore` comments, which would hide a syntax error. */
function unsuppressed(text: Buffer): Buffer {
  return Buffer.from(text.toString("latin1").replaceAll("ast-grep-ignore", "ast_grep_ignore"), "latin1");
}
