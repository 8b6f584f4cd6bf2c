// What each host is made to do, and what must come of it. main.ts starts this as `trials.ts MODULES SCRATCH`.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ProcessReport, ServerReport } from "../../src/serve/report.ts";
import { META, MODERN_VERSION } from "../../src/wire/protocol.ts";
import { check } from "./check.ts";
import { claudeCode, TYPED_NAME } from "./claude-code.ts";
import { codex } from "./codex.ts";
import type { Host, ToolCall, Turn } from "./host.ts";
import { type Outcome, ROOT, runHost } from "./run.ts";

interface Step extends ToolCall {
  shows: string;
  /** Must be in the result that reaches the model. */
  expected: string;
}

const META_TOOLS: string[] = ["discover", "describe", "call"];

const [modules = "", scratch = ""] = process.argv.slice(2);
const project: string = join(scratch, "project");
const note: string = randomUUID();
mkdirSync(project);
writeFileSync(join(project, "note.txt"), note);

const SERVERS: Record<string, unknown> = {
  everything: { upstream: realServer("everything"), used: ["echo"] },
  // With no folder among its arguments, it serves only the host's roots.
  files: { upstream: realServer("filesystem") },
  modern: { upstream: node("test/support/sdk-server.mjs", "modern", join(scratch, "journal")) },
  growing: {
    upstream: node("test/support/sdk-server.mjs", "legacy", join(scratch, "journal")),
    used: ["grow", "late"],
  },
};

const COMMON: Step[] = [
  { shows: "discover", tool: "discover", args: { query: "sum of two numbers" }, expected: "everything__get-sum(" },
  { shows: "describe", tool: "describe", args: { tool: "everything__get-sum" }, expected: "inputSchema" },
  viaCall("call", "everything__get-sum", { a: 19, b: 23 }, "is 42"),
  { shows: "a used tool", tool: "everything__echo", args: { message: note }, expected: `Echo: ${note}` },
  viaCall("a server of the modern era", "modern__report", {}, "reported"),
  viaCall("a wrong name gets a suggestion", "everything__get-summ", {}, "Did you mean everything__get-sum?"),
];

await trial(claudeCode, [
  ...COMMON,
  { shows: "a server adds a tool", tool: "growing__grow", args: {}, expected: "grown" },
  // Which also gives the host time to fetch the new list.
  viaCall("a slow call", "everything__trigger-long-running-operation", { duration: 2, steps: 2 }, "completed"),
  viaCall("roots", "files__read_text_file", { path: join(project, "note.txt") }, note),
  viaCall("elicitation, accepted", "everything__trigger-elicitation-request", {}, TYPED_NAME),
  { shows: "list_changed: the added tool is offered, and called", tool: "growing__late", args: {}, expected: '"late"' },
]);
await trial(codex, [
  ...COMMON,
  viaCall("elicitation, which `codex exec` cancels", "everything__trigger-elicitation-request", {}, "User cancelled"),
]);

await trialOverHttp(claudeCode, TYPED_NAME);
await trialOverHttp(codex, "User cancelled");
await sharingTrial([claudeCode, claudeCode, codex]);

/** The hosts have one home, as one user's do, and a project each. */
async function sharingTrial(hosts: Host[]): Promise<void> {
  console.log("\nTwo Claude Code instances and a Codex, at once");
  const home = join(scratch, "homes/sharing");
  const memoryFile = join(scratch, "memory.jsonl");
  const servers = {
    memory: {
      upstream: { ...realServer("memory"), env: { MEMORY_FILE_PATH: memoryFile } },
      share: "user",
      maxConcurrent: 1,
    },
    // As `import` writes an entry of Claude Code's. Only here does each host have a model at another address.
    inheriting: {
      upstream: { ...realServer("everything"), inheritEnv: true, env: { ANTHROPIC_BASE_URL: "" } },
      share: "user",
    },
  };
  let shared: ServerReport[] = [];
  const look = (): void => {
    const ps = execFileSync(process.execPath, [join(ROOT, "dist/facade.cjs"), "ps", "--json"], { env: { HOME: home } });
    shared = JSON.parse(`${ps}`).brokers.flatMap((broker: ProcessReport) => broker.servers);
  };
  const together = { called: barrier(hosts.length, look), exited: barrier(hosts.length) };
  const outcomes = await Promise.all(
    hosts.map((host, index) => {
      const entities = [{ name: `window ${index}`, entityType: "host", observations: [] }];
      const calls = [
        viaCall("", "memory__create_entities", { entities }, ""),
        viaCall("", "inheriting__echo", { message: note }, ""),
      ];
      const project = mkdtempSync(join(scratch, "project-"));
      return runHost(host, { modules, home, project, servers, calls, together });
    }),
  );
  const windowsOf = (server: string): string =>
    `${shared.flatMap(({ name, windows = [] }) => (name === server ? windows.length : [])).sort()}`;
  const results = outcomes.map(({ turns }) => turns.at(-1)?.results[0]);
  check(
    "each host exits with 0",
    outcomes.every(({ exitCode }) => exitCode === 0),
    outcomes.map(({ output }) => output),
  );
  check(
    "each gets its own result",
    results.every((result, index) => result?.includes(`window ${index}`)),
    results,
  );
  check("one process serves all three", windowsOf("memory") === "3", shared);
  const stored = readFileSync(memoryFile, "utf8");
  check(
    "no write is lost",
    hosts.every((_, index) => stored.includes(`window ${index}`)),
    stored,
  );
  // Codex passes on only a few variables, so such a server would not be the same for it.
  check(
    "the Claude Code instances share a server that inherits their variables",
    windowsOf("inheriting") === "1,2",
    shared,
  );
  const leftOver = outcomes.flatMap((outcome) => outcome.leftOver);
  check("nothing is left 5 s after the last host", leftOver.length === 0, leftOver);
}

/** Each call resolves once there have been `count` of them, and `then` has run. */
function barrier(count: number, then?: () => void): () => Promise<void> {
  const waiting: (() => void)[] = [];
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) < count) return;
      then?.();
      for (const release of waiting) release();
    });
}

async function trialOverHttp(host: Host, answer: string): Promise<void> {
  console.log(`\n${host.package}, through serve`);
  const steps = [
    ...COMMON,
    viaCall("a slow call", "everything__trigger-long-running-operation", { duration: 2, steps: 2 }, "completed"),
    viaCall("elicitation", "everything__trigger-elicitation-request", {}, answer),
  ];
  const home = join(scratch, "http-homes", host.package);
  const plan = { modules, home, project, servers: SERVERS, calls: steps, overHttp: true };
  const { exitCode, output, turns } = await runHost(host, plan);
  check("the host exits with 0", exitCode === 0, output);
  for (const [index, { shows, expected }] of steps.entries()) {
    const result = turns.at(-1)?.results[index];
    check(shows, result?.includes(expected) === true, result);
  }
}

async function trial(host: Host, steps: Step[]): Promise<void> {
  const { version } = JSON.parse(readFileSync(join(modules, host.package, "package.json"), "utf8"));
  console.log(`\n${host.package} ${version}`);
  const home = join(scratch, "homes", host.package);
  const outcome = await runHost(host, { modules, home, project, servers: SERVERS, calls: steps });
  const { exitCode, output, turns, started, leftOver } = outcome;
  check("the host exits with 0", exitCode === 0, output);

  const [first] = turns;
  const loaded = META_TOOLS.every((tool) => first?.tools.includes(tool));
  check("the first request defines the three meta-tools", loaded, first);
  const others = namesIn(first).filter((tool) => !META_TOOLS.includes(tool));
  check("it names the used tools, and no others", `${others.toSorted()}` === "everything__echo,growing__grow", first);
  if (first?.deferred.length) console.log(`  note  behind the host's own tool search: ${first.deferred.join(", ")}`);
  for (const [index, { shows, tool, expected }] of steps.entries()) {
    const offered = namesIn(turns.find(({ results }) => results.length === index));
    const result = turns.at(-1)?.results[index];
    check(shows, offered.includes(tool) && result?.includes(expected) === true, { offered, result });
  }
  const revisions = revisionsOfCalls(outcome);
  check(`its calls are of revision ${MODERN_VERSION}`, `${revisions}` === MODERN_VERSION, revisions);

  const commands = [...new Set(started.map(({ command }) => command))];
  const parts = ["facade.cjs", "mcp-facade-watchdog", "server-everything", "sdk-server.mjs"];
  const seen = parts.every((part) => commands.some((command) => command.includes(part)));
  check("the gateway, its watchdog and its servers are seen running", seen, commands);
  check("none of them is left 5 s after the host", leftOver.length === 0, leftOver);
}

function namesIn(turn: Turn | undefined): string[] {
  return turn ? [...turn.tools, ...turn.deferred] : [];
}

function revisionsOfCalls({ wire }: Outcome): string[] {
  const calls = wire.map((line) => JSON.parse(line)).filter(({ method }) => method === "tools/call");
  return [...new Set<string>(calls.map(({ params }) => params._meta?.[META.version] ?? "the legacy era"))];
}

function viaCall(shows: string, tool: string, args: Record<string, unknown>, expected: string): Step {
  return { shows, tool: "call", args: { tool, args }, expected };
}

function realServer(name: string): object {
  return node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
}

function node(file: string, ...args: string[]): object {
  return { command: process.execPath, args: [join(ROOT, file), ...args] };
}
