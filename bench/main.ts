// Runs the sections named as arguments, or all of them, and prints Markdown. A wrong answer of ours ends the run.
// With --write, each section also goes into the manual, the README and the chart.
import { fork } from "node:child_process";
import { once } from "node:events";
import { arch, cpus, loadavg, release, totalmem, type } from "node:os";
import { IDENTITY } from "../src/wire/protocol.ts";
import { rankingReport } from "./ranking/report.ts";
import { pageOf, writeReport } from "./report/page.ts";
import type { Report } from "./report/report.ts";
import { commands } from "./sections/commands.ts";
import { features } from "./sections/features.ts";
import { hosts } from "./sections/hosts.ts";
import { interfaces } from "./sections/interfaces.ts";
import { large } from "./sections/large.ts";
import { memory } from "./sections/memory.ts";
import { relay } from "./sections/relay.ts";
import { serving } from "./sections/serving.ts";
import { sharing } from "./sections/sharing.ts";
import { startup } from "./sections/startup.ts";
import { symbolSpeed } from "./sections/symbol-speed.ts";
import { symbolTasks } from "./sections/symbol-tasks.ts";
import { tasks } from "./sections/tasks.ts";
import { toolbox } from "./sections/toolbox.ts";

/** A section that cannot run here finds nothing, and its figures in the manual stay as they are. */
type Found = Report | string | undefined;

const SECTIONS = new Map<string, () => Found | Promise<Found>>([
  ["sharing", sharing],
  ["startup", startup],
  ["memory", memory],
  ["large", large],
  ["relay", relay],
  ["interfaces", interfaces],
  ["features", features],
  ["serving", serving],
  ["commands", commands],
  ["tasks", tasks],
  ["toolbox", toolbox],
  ["symbol-tasks", symbolTasks],
  ["symbol-speed", symbolSpeed],
  ["ranking", () => `## Search ranking\n\n${rankingReport()}`],
  ["hosts", hosts],
]);

const write: boolean = process.argv.includes("--write");
const asked: string[] = process.argv.slice(2).filter((argument) => argument !== "--write");
const unknown: string[] = asked.filter((name) => !SECTIONS.has(name));
if (unknown.length > 0) {
  console.error(`No such section: ${unknown.join(", ")}. The sections are: ${[...SECTIONS.keys()].join(", ")}.`);
  process.exit(2);
}
const chosen = [...SECTIONS].filter(([name]) => asked.length === 0 || asked.includes(name));
// A page without its markers should fail before the run, not after it.
if (write) for (const [name] of chosen) pageOf(name);
// Exiting removes the scratch homes, and closes the pipes on which every contender waits.
process.on("SIGINT", () => process.exit(130));

// Only a section's own process has a channel to a parent.
if (!process.send) {
  console.log(machine());
  if (write) writeReport("machine", { page: machine() });
}
for (const [name, section] of chosen) await (chosen.length === 1 ? run(name, section) : runApart(name));

/** A process that has grown takes longer to spawn another, which would add to both sides of a ratio and flatter it. */
async function runApart(name: string): Promise<void> {
  const [code] = await once(fork(import.meta.filename, write ? [name, "--write"] : [name]), "exit");
  if (code !== 0) process.exit(code ?? 1);
}

async function run(name: string, section: () => Found | Promise<Found>): Promise<void> {
  const start = performance.now();
  const load = `The load average at the start was ${loadavg()[0]?.toFixed(1)}.`;
  const found = await section();
  if (!found) return;
  const report = typeof found === "string" ? { page: found } : found;
  if (name !== "hosts") report.page += `\n\n${load}`;
  console.log(`\n${report.page}`);
  console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)`);
  if (write) writeReport(name, report);
}

function machine(): string {
  const hardware = `${cpus()[0]?.model.trim()}, ${cpus().length} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${type()} ${release()} ${arch()}, Node ${process.versions.node}`;
  return `mcp-facade ${IDENTITY.version} on ${hardware}; ${system}.`;
}
