import { astGrep, type Job, type Run } from "./ast-grep.ts";
import { type Frame, LANGUAGES, type LanguageName } from "./languages.ts";

export interface Query {
  pattern: string;
  language: LanguageName;
  path: string;
  globs?: string[] | undefined;
  inside?: string | undefined;
  has?: string | undefined;
  not?: string | { inside?: string | undefined; has?: string | undefined } | undefined;
}

export interface Matcher {
  run: Run;
  /** For a pattern that the grammar accepts only by guessing, or that is narrower than it looks. */
  warning?: string;
}

/** A line of ast-grep's printed tree: indentation, field, kind, and a range in rows and bytes. */
const NODE = /^ *(?:\w+: )?(.+) (\(\d+,\d+\)-\(\d+,\d+\))$/gm;
const FAULT = /^ *(?:\w+: )?(ERROR|MISSING) /m;
const UNTYPED_SCRIPT = /(?<!\b(if|for|await|while|switch|catch|constructor)\s*)\([^()]*\)\s*(\{|=>)/;
const UNTYPED = /\b(fn|func|fun)\b[^{]*\)\s*\{/;
/** Finds a function whose parameters are followed at once by its body. */
const WITHOUT_RETURN_TYPE: Partial<Record<LanguageName, RegExp>> = {
  typescript: UNTYPED_SCRIPT,
  tsx: UNTYPED_SCRIPT,
  python: /\bdef\b.*\)\s*:/,
  go: UNTYPED,
  kotlin: UNTYPED,
  rust: UNTYPED,
  swift: UNTYPED,
};

/** Finds the first place in which the pattern is valid code, and has ast-grep read it there. Throws for a bad one. */
export async function matcherFor(job: Job, query: Pick<Query, "pattern" | "language">): Promise<Matcher> {
  const matcher = await framedMatcher(job, query);
  const lacksType = WITHOUT_RETURN_TYPE[query.language]?.test(query.pattern);
  const warning = "A function in the pattern has no return type, so those that declare one may not match.";
  return lacksType ? { warning, ...matcher } : matcher;
}

async function framedMatcher(job: Job, { pattern, language }: Pick<Query, "pattern" | "language">): Promise<Matcher> {
  const { matchAs = language, frames = [] } = LANGUAGES[language];
  const runWith = (...options: string[]): Run => ({ command: "run", language: matchAs, options });
  const code = pattern.replaceAll("\r\n", "\n");
  for (const frame of /^\$+\w*$/.test(code) ? [] : frames) {
    if (frame[2]?.test(code) === false) continue;
    const kind = await kindWithin(job, matchAs, code, frame);
    if (!kind) continue;
    if (frame[0] === "") break;
    return { run: runWith(`--pattern=${frame[0]}${code}${frame[1]}`, `--selector=${kind}`) };
  }
  const stderr = await astGrep(job, runWith(`--pattern=${code}`, "--stdin"), []);
  const run = runWith(`--pattern=${code}`);
  if (!stderr.includes("ERROR node")) return { run };
  return { run, warning: `The pattern is not complete ${language} code, so it may miss what you mean.` };
}

/** The kind of the one node that the pattern makes in this frame, if it makes one. */
async function kindWithin(job: Job, language: LanguageName, code: string, frame: Frame): Promise<string | undefined> {
  // The tree is printed with meta-variables as they are, so plain code of the same length takes their place.
  const plain = code
    .replace(/(?<=[{;]\s*)\$\$\$\w*(?=\s*\})|(?<=\(\s*)\$\$\$\w*(?=\s*\))/g, (list) => " ".repeat(list.length))
    .replace(/\$+(?=[A-Z_])|\$\$\$/g, (dollars) => "V".repeat(dollars.length));
  const framed = frame[0] + plain + frame[1];
  const options = [`--pattern=${framed}`, "--debug-query=cst", "--stdin"];
  const tree = await astGrep(job, { command: "run", language, options }, []).catch(() => {
    // It is several nodes here. If no frame fits, the pattern is tried alone, and that error is the one to show.
    job.context.signal.throwIfAborted();
    return "";
  });
  if (FAULT.test(tree)) return undefined;
  const range = `${positionAfter(frame[0])}-${positionAfter(frame[0] + code)}`;
  const nodes = [...tree.matchAll(NODE)];
  const innermost = nodes.findLast(([, kind, at]) => at === range && kind !== code);
  // A selector picks the first node of its kind, which must not be one of the frame's.
  return nodes.find(([, kind]) => kind === innermost?.[1])?.[2] === range ? innermost?.[1] : undefined;
}

function positionAfter(code: string): string {
  const lines = code.split("\n");
  return `(${lines.length - 1},${Buffer.byteLength(lines.at(-1) ?? "")})`;
}
