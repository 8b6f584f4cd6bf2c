import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import type { ToolContext } from "../../tools/tool.ts";
import { type ProcessTree, startProcess } from "../../upstreams/stdio/process.ts";
import type { Json } from "../../wire/json.ts";
import { readLines } from "../../wire/lines.ts";
import { withScratchFolder } from "../folders.ts";
import { perServer } from "../per-server.ts";
import { withProgress } from "../progress.ts";
import { astGrepBinary } from "./binary.ts";
import type { LanguageName } from "./languages.ts";

/** What the runs of one tool call share. */
export interface Job {
  context: ToolContext;
  /** A private folder that lasts as long as the call. */
  scratch: string;
}

export interface Run {
  command: "run" | "scan";
  options: string[];
  /** Every file is read as this, whatever its name. */
  language: LanguageName;
  cwd?: string;
  onMatch?(match: Json): void;
}

/** Byte offsets. */
export interface Span {
  start: number;
  end: number;
}

/** With the longest pattern, this still fits in a command. */
const BATCH_CHARACTERS: number = process.platform === "win32" ? 10_000 : 100_000;

/** A parser frees thousands of small nodes after each file. With glibc, keeping them for reuse saves a tenth. */
const ALLOCATOR = { GLIBC_TUNABLES: "glibc.malloc.tcache_count=4096" };

const runningOf = perServer(
  () => new Set<ProcessTree>(),
  (running) => Promise.all([...running].map((child) => child.stop())),
);

export function withJob<T>(context: ToolContext, work: (job: Job) => Promise<T>): Promise<T> {
  return withProgress(
    withScratchFolder(context.origin, (scratch) => work({ context, scratch })),
    context,
  );
}

/** Runs ast-grep once, and returns what it wrote to stderr. */
export async function astGrep({ context, scratch }: Job, run: Run, paths: string[]): Promise<string> {
  // Given a config, ast-grep never looks for the project's, which could name native code or remap extensions.
  const config = join(scratch, "sgconfig.yml");
  await writeFile(config, JSON.stringify({ ruleDirs: [], languageGlobs: { [run.language]: ["*"] } }));
  const language = run.command === "run" ? [`--lang=${run.language}`] : [];
  const args = [run.command, `--config=${config}`, "--json=stream", ...language, ...run.options, "--", ...paths];
  context.signal.throwIfAborted();
  const running = runningOf(context);
  const child = await startProcess(astGrepBinary(), args, {
    cwd: run.cwd ?? scratch,
    env: { ...ALLOCATOR, ...context.origin.env, NO_COLOR: "1" },
  });
  const stop = (): void => void child.stop();
  running.add(child);
  context.signal.addEventListener("abort", stop);
  try {
    let unreadable: string | undefined;
    child.stdin.end();
    readLines(child.stdout, {
      message: (match) => run.onMatch?.(match),
      unreadable: (cause) => {
        unreadable = cause;
      },
    });
    const [how, stderr] = await Promise.all([child.ended, text(child.stderr), finished(child.stdout)]);
    context.signal.throwIfAborted();
    if (unreadable) throw new Error(`ast-grep gave a match that is ${unreadable}.`);
    // 1 means that nothing matched.
    if (!/code [01]$/.test(how)) throw new Error(causeIn(stderr) ?? `ast-grep ${how}. ${stderr.slice(-1000)}`);
    return stderr;
  } finally {
    running.delete(child);
    context.signal.removeEventListener("abort", stop);
  }
}

/** Runs ast-grep on exactly these files, in as many runs as the length of a command requires. */
export async function astGrepFiles(job: Job, run: Run, files: string[]): Promise<void> {
  let batch: string[] = [];
  let characters = 0;
  for (const [index, file] of files.entries()) {
    // Even after `--`, a bare dash would mean stdin.
    batch.push(file === "-" ? "./-" : file);
    characters += file.length + 3;
    if (characters < BATCH_CHARACTERS && index < files.length - 1) continue;
    await astGrep(job, run, batch);
    batch = [];
    characters = 0;
  }
}

export function fileOf(match: Json): string {
  return match.get("file")?.string ?? "";
}

function causeIn(stderr: string): string | undefined {
  const [, error, cause] = /^Error: (.*)[\s\S]*╰▻ (.*)/m.exec(stderr) ?? [];
  return cause && `${error} ${cause}`;
}
