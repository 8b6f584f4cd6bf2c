// What each host is made to do, and what must come of it. main.ts starts this as `trials.ts MODULES SCRATCH`.
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { META, MODERN_VERSION } from "../../src/wire/protocol.ts";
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

function check(claim: string, holds: boolean, evidence: unknown): void {
  console.log(holds ? `  ok    ${claim}` : `  FAIL  ${claim}: ${JSON.stringify(evidence)}`);
  if (!holds) process.exitCode = 1;
}

function viaCall(shows: string, tool: string, args: Record<string, unknown>, expected: string): Step {
  return { shows, tool: "call", args: { tool, args }, expected };
}

function realServer(name: string): unknown {
  return node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
}

function node(file: string, ...args: string[]): unknown {
  return { command: process.execPath, args: [join(ROOT, file), ...args] };
}
