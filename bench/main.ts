// Runs the sections named as arguments, or all of them, and prints Markdown. A wrong answer ends the run.
import { arch, cpus, loadavg, release, totalmem, type } from "node:os";
import { IDENTITY } from "../src/wire/protocol.ts";
import { rankingReport } from "./ranking/report.ts";
import { memory } from "./sections/memory.ts";
import { relay } from "./sections/relay.ts";
import { startup } from "./sections/startup.ts";
import { toolbox } from "./sections/toolbox.ts";

/** A section measures, and returns its Markdown. */
const SECTIONS = new Map<string, () => string | Promise<string>>([
  ["startup", startup],
  ["memory", memory],
  ["relay", relay],
  ["toolbox", toolbox],
  ["ranking", () => `## Search ranking\n\n${rankingReport()}`],
]);

const asked: string[] = process.argv.slice(2);
const unknown: string[] = asked.filter((name) => !SECTIONS.has(name));
if (unknown.length > 0) {
  console.error(`No such section: ${unknown.join(", ")}. The sections are: ${[...SECTIONS.keys()].join(", ")}.`);
  process.exit(2);
}
// Exiting removes the scratch homes, and closes the pipes on which every contender waits.
process.on("SIGINT", () => process.exit(130));

console.log(`# mcp-facade ${IDENTITY.version}\n\n${machine()}`);
for (const [name, section] of SECTIONS) {
  if (asked.length === 0 || asked.includes(name)) console.log(`\n${await section()}`);
}

function machine(): string {
  const hardware = `${cpus()[0]?.model.trim()}, ${cpus().length} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${type()} ${release()} ${arch()}, Node ${process.versions.node}`;
  return `${hardware}; ${system}. Load average at the start: ${loadavg()[0]?.toFixed(1)}.`;
}
