// Runs the sections named as arguments, or all of them, and prints Markdown. A wrong answer of ours ends the run.
// With --write, a full run also goes into docs/benchmarks.md and docs/benchmark.svg.
import { arch, cpus, loadavg, release, totalmem, type } from "node:os";
import { IDENTITY } from "../src/wire/protocol.ts";
import { rankingReport } from "./ranking/report.ts";
import { handWritten, writePage } from "./report/page.ts";
import { commands } from "./sections/commands.ts";
import { interfaces } from "./sections/interfaces.ts";
import { memory } from "./sections/memory.ts";
import { relay } from "./sections/relay.ts";
import { serving } from "./sections/serving.ts";
import { sharing } from "./sections/sharing.ts";
import { startup } from "./sections/startup.ts";
import { symbolSpeed } from "./sections/symbol-speed.ts";
import { symbolTasks } from "./sections/symbol-tasks.ts";
import { tasks } from "./sections/tasks.ts";
import { toolbox } from "./sections/toolbox.ts";

/** A section measures, and returns its Markdown. */
const SECTIONS = new Map<string, () => string | Promise<string>>([
  ["startup", startup],
  ["memory", memory],
  ["sharing", sharing],
  ["relay", relay],
  ["interfaces", interfaces],
  ["serving", serving],
  ["commands", commands],
  ["tasks", tasks],
  ["toolbox", toolbox],
  ["symbol-tasks", symbolTasks],
  ["symbol-speed", symbolSpeed],
  ["ranking", () => `## Search ranking\n\n${rankingReport()}`],
]);

const write: boolean = process.argv.includes("--write");
const asked: string[] = process.argv.slice(2).filter((argument) => argument !== "--write");
const unknown: string[] = asked.filter((name) => !SECTIONS.has(name));
if (unknown.length > 0) {
  console.error(`No such section: ${unknown.join(", ")}. The sections are: ${[...SECTIONS.keys()].join(", ")}.`);
  process.exit(2);
}
if (write && asked.length > 0) {
  console.error("--write replaces the whole report, so it takes no section names.");
  process.exit(2);
}
// A page without its markers should fail before the run, not after it.
if (write) handWritten();
// Exiting removes the scratch homes, and closes the pipes on which every contender waits.
process.on("SIGINT", () => process.exit(130));

const report: string[] = [`mcp-facade ${IDENTITY.version} on ${machine()}`];
console.log(report[0]);
for (const [name, section] of SECTIONS) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  const start = performance.now();
  report.push(await section());
  console.log(`\n${report.at(-1)}`);
  console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)`);
}
if (write) writePage(report.join("\n\n"));

function machine(): string {
  const hardware = `${cpus()[0]?.model.trim()}, ${cpus().length} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${type()} ${release()} ${arch()}, Node ${process.versions.node}`;
  return `${hardware}; ${system}. Load average at the start: ${loadavg()[0]?.toFixed(1)}.`;
}
