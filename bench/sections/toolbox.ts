import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { astGrepBinary } from "../../src/toolbox/ast/binary.ts";
import { type Connection, connected } from "../harness/connection.ts";
import { type Figures, interleave, median, msOf } from "../harness/measure.ts";
import { comparison } from "../harness/table.ts";
import { type Entrant, ORIGINAL_SKIPPED, toolboxes } from "../harness/toolboxes.ts";

const ROUNDS = 11;
const WARM_WRITES = 31;
const SEARCH_ROUNDS = 5;
const FILES = 5000;
const FILES_A_FOLDER = 50;
/** One file in so many has the call that is searched for. */
const MATCH_EVERY = 50;
/** Both match in the same files. With the first, no file can be passed over unparsed. */
const PATTERNS = { "words in every file": "console.log($A)", "a word in few files": "audit($A)" };
const REWRITTEN_FILES = 500;
const REWRITE_ROUNDS = 3;
/** Each matches eight times in a file. */
const REWRITES: Record<string, [pattern: string, replacement: string]> = {
  "One call for another": ["items.filter($A)", "select(items, $A)"],
  "An operator, whose result is parsed again": ["$A.price > $B", "$B < $A.price"],
};

/** The toolbox alone, as `--server t`, beside the tools server of oh-my-claudecode. */
export async function toolbox(): Promise<string> {
  const dir = mkdtempSync(join(tmpdir(), "facade-bench-"));
  // Each entrant takes its project from the folder that it is started in.
  const startedIn = process.cwd();
  try {
    const entrants = toolboxes(dir);
    // The first start fills the catalog cache, and the system's cache of each program's files.
    for (const entrant of entrants) await timeState(entrant);
    const state = await interleave(entrants, ROUNDS, timeState);
    for (const { project } of entrants) generateSources(project);
    const search = await interleave(entrants, SEARCH_ROUNDS, timeSearch);
    const columns = state.map((figures, column) => ({ ...figures, ...search[column] }));
    return [
      "## Toolbox",
      entrants.length > 1
        ? "Ratios are to the original. Each runs in a Git repository of its own, with a scratch home."
        : ORIGINAL_SKIPPED,
      comparison(entrants, columns),
      `Medians of ${ROUNDS} starts with ${WARM_WRITES} warm writes each, and of ${SEARCH_ROUNDS} warm searches. ` +
        `The search covers ${FILES} generated TypeScript files, ${FILES / MATCH_EVERY} of which match; the files searched are as each reports them.`,
      ...(process.platform === "linux" ? [await timeRewrites(entrants.at(-1) as Entrant)] : []),
    ].join("\n\n");
  } finally {
    process.chdir(startedIn);
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

function timeState({ name, program, project }: Entrant): Promise<Figures> {
  rmSync(join(project, ".omc"), { recursive: true, force: true });
  const write = (connection: Connection, iteration: number): Promise<string> =>
    connection.call({
      name: "state_write",
      arguments: { mode: "ralph", session_id: "bench", active: true, iteration },
    });
  process.chdir(project);
  return connected(program, async (connection) => {
    if (!(await connection.listTools()).includes("state_write")) throw new Error(`${name} lists no state_write`);
    const listed = connection.msSinceSpawn();
    await write(connection, 0);
    const written = connection.msSinceSpawn();
    const warm: number[] = [];
    for (let iteration = 1; iteration <= WARM_WRITES; iteration++) {
      warm.push(await msOf(() => write(connection, iteration)));
    }
    const stored = readFileSync(join(project, ".omc/state/sessions/bench/ralph-state.json"), "utf8");
    if (JSON.parse(stored).iteration !== WARM_WRITES) throw new Error(`${name} stored ${stored}`);
    return {
      "Spawn to `tools/list`, ms": listed,
      "Spawn to first `state_write`, ms": written,
      "Warm `state_write`, ms": median(warm),
    };
  });
}

function timeSearch({ name, program, project, complete }: Entrant): Promise<Figures> {
  process.chdir(project);
  return connected(program, async (connection) => {
    const figures: Figures = {};
    for (const [label, pattern] of Object.entries(PATTERNS)) {
      const args = { pattern, language: "typescript", path: "src", context: 0, maxResults: 100 };
      const call = { name: "ast_grep_search", arguments: args };
      const answer = await connection.call(call);
      const ms = await msOf(() => connection.call(call));
      const found = new Set(answer.match(/console\.log\(audit\(total\d+\)\)/g)).size;
      const searched = Number(/(\d+) file(?:s searched|\(s\))/.exec(answer)?.[1]);
      if (!searched || found === 0 || (complete && (searched !== FILES || found !== FILES / MATCH_EVERY))) {
        throw new Error(`${name} answered:\n${answer.slice(0, 500)}`);
      }
      figures["AST search: files searched"] = searched;
      figures["AST search: matches found"] = found;
      figures[`AST search for ${label}, µs a file`] = (ms * 1000) / searched;
    }
    return figures;
  });
}

/** CPU time, which holds up on a busy machine, of our rewrite and of the ast-grep command on the same files. */
export function timeRewrites({ program, project }: Entrant): Promise<string> {
  process.chdir(project);
  return connected(program, async (connection) => {
    const lines: string[] = [];
    for (const [label, [pattern, replacement]] of Object.entries(REWRITES)) {
      const [ours, command]: [number[], number[]] = [[], []];
      const args = { pattern, replacement, language: "typescript", path: "rewrite/src", dryRun: false };
      for (let round = 0; round < REWRITE_ROUNDS; round++) {
        generateSources(join(project, "rewrite"), REWRITTEN_FILES);
        let before = treeCpuMs(connection.pids[0] as number);
        const answer = await connection.call({ name: "ast_grep_replace", arguments: args });
        ours.push(treeCpuMs(connection.pids[0] as number) - before);
        if (!answer.includes(`Replaced ${REWRITTEN_FILES * 8} matches`)) throw new Error(answer.slice(0, 500));
        generateSources(join(project, "rewrite"), REWRITTEN_FILES);
        before = treeCpuMs(process.pid);
        execFileSync(astGrepBinary(), ["run", "-l", "ts", "-p", pattern, "-r", replacement, "-U", args.path], {
          stdio: "ignore",
        });
        command.push(treeCpuMs(process.pid) - before);
      }
      const ratio = (median(ours) / median(command)).toFixed(2);
      lines.push(`- ${label}: ${median(ours)} ms, beside ${median(command)} ms (${ratio}×)`);
    }
    return `CPU time of rewriting ${REWRITTEN_FILES * 8} matches in ${REWRITTEN_FILES} files, beside the ast-grep command:\n\n${lines.join("\n")}`;
  });
}

/** Of a process and its children that have ended, which Linux counts in hundredths of a second. */
function treeCpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
}

function generateSources(project: string, files = FILES): void {
  for (let index = 0; index < files; index++) {
    const file = join(project, "src", `part${Math.floor(index / FILES_A_FOLDER)}`, `module${index}.ts`);
    const functions = Array.from(
      { length: 8 },
      (_, n) => `export function sum${n}(items: { price: number }[]): number {
  const kept = items.filter((item) => item.price > ${index + n});
  return kept.reduce((sum, item) => sum + item.price, 0);
}`,
    );
    const logged = index % MATCH_EVERY === 0 ? `audit(total${index})` : `"total", total${index}`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${functions.join("\n\n")}\n\nconst total${index} = sum0([]);\nconsole.log(${logged});\n`);
  }
}
