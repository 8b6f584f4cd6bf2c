// Swift's grammar reads `x / f(y)` as a call of `x / f`, and `!f(y)` as one of `!f`. No pattern for `f(y)` matches there.
import { listed } from "../../text/count.ts";
import type { Json } from "../../wire/json.ts";
import { astGrepFiles, fileOf, type Job } from "./ast-grep.ts";
import type { FileSet } from "./files.ts";
import { LANGUAGES } from "./languages.ts";
import type { Query } from "./pattern.ts";

/** The name that a pattern calls or subscripts, with the operator or the dot before it. */
const CALLEE = /([-+*/%!~&.]?)\s*([\p{ID_Continue}$]+)\s*[([{]/gu;
const LAST_NAME = /(\.?)\s*([\p{ID_Continue}$]+)$/u;

/** The lines that name the calls which the query's patterns may mean, and which the grammar misreads. */
export async function misreadCalls(job: Job, query: Query, set: FileSet): Promise<string[]> {
  const { language, pattern, inside, has, not } = query;
  const kind = LANGUAGES[language].misreadCallee;
  const patterns = [pattern, inside, has, ...(typeof not === "string" ? [not] : [not?.inside, not?.has])];
  // A pattern that has the operator too is misread in the same way, and so it matches.
  const callees = [...patterns.join(";").matchAll(CALLEE)].filter(([, before]) => !before || before === ".");
  if (!kind || callees.length === 0) return [];
  const places: { file: string; line: number }[] = [];
  const onMatch = (match: Json): void => {
    const { text, range } = match.value as { text: string; range: { end: { line: number } } };
    const [, dot, name] = LAST_NAME.exec(text) ?? [];
    const isMeant = callees.some(([, before, callee = ""]) =>
      /^\$+[A-Z_]/.test(callee) ? !before || dot : before === dot && callee === name,
    );
    // `.some(x)` is a prefix expression too, but is read rightly.
    if (isMeant && !/^\.\w+$/.test(text)) places.push({ file: fileOf(match), line: range.end.line + 1 });
  };
  await astGrepFiles(job, { command: "run", language, options: [`--kind=${kind}`], cwd: set.root, onMatch }, set.files);
  places.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  const heading = "Check these by hand. The grammar misreads a call after an operator, so a pattern may miss it";
  return listed(heading, [...new Set(places.map(({ file, line }) => `${set.shown(file)}:${line}`))], 100);
}
