import { isDeepStrictEqual } from "node:util";
import { connected, type Program } from "../harness/connection.ts";
import { FACADE, scratchHome } from "../harness/home.ts";
import { rounded, table } from "../harness/table.ts";
import { Transcript } from "../harness/transcript.ts";
import { GRAPH, INCIDENTS, LOG, TASKS, type Task } from "../tasks/tasks.ts";

/** What `import` writes into a new config. */
const IMPORTED = { $defaults: { maxResultChars: 40_000 }, facade: { used: ["read", "result"] } };

interface Outcome {
  answer: string[];
  callTokens: number;
}

/** Whole tasks on real servers, with plain calls and through the gateway. */
export async function tasks(): Promise<string> {
  const { dir, node, write } = scratchHome();
  write("incidents.json", INCIDENTS);
  write("service.log", LOG);
  const server = (name: string, ...args: string[]): Program =>
    node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
  const files = server("filesystem", dir);
  const memory = { ...server("memory"), env: { ...files.env, MEMORY_FILE_PATH: write("graph.jsonl", GRAPH) } };
  const entry = ({ command, args, env }: Program): object => ({ upstream: { command, args, env } });
  const config = write("tasks.json", JSON.stringify({ ...IMPORTED, files: entry(files), memory: entry(memory) }));

  const rows: string[][] = [];
  for (const task of TASKS) {
    const plain = await withPlainCalls(task, files, memory);
    const ours = await throughGateway(task, node(FACADE, "--config", config));
    if (plain.answer.length === 0 || !isDeepStrictEqual(plain.answer, ours.answer))
      throw new Error(`${task.name}: plain calls gave [${plain.answer}], and the gateway [${ours.answer}]`);
    rows.push([task.name, task.data, saving(plain.callTokens, ours.callTokens)]);
  }
  return [
    "## Tokens of large results",
    table(["Plain → gateway", "Data", "Calls and results"], rows),
    "Scripted steps on server-filesystem and server-memory with `maxResultChars` at 40,000, which must reach the same answer both ways; requests count, a result counts once in its cheaper form, and the gateway's side pays for a first look at the data. Tool definitions are not counted.",
  ].join("\n\n");
}

function withPlainCalls(task: Task, filesProgram: Program, memoryProgram: Program): Promise<Outcome> {
  return connected(filesProgram, (files) =>
    connected(memoryProgram, async (memory) => {
      const calls = new Transcript();
      const answer = await task.plain((name, args) => {
        const [server, tool = ""] = name.split("__");
        return calls.call(server === "files" ? files : memory, tool, args);
      });
      return { answer, callTokens: calls.tokens };
    }),
  );
}

function throughGateway(task: Task, program: Program): Promise<Outcome> {
  return connected(program, async (gateway) => {
    const calls = new Transcript();
    const answer = await task.gateway((tool, args) => calls.call(gateway, tool, args));
    return { answer, callTokens: calls.tokens };
  });
}

function saving(plain: number, ours: number): string {
  return `${plain.toLocaleString("en")} → ${ours.toLocaleString("en")} (${rounded(plain / ours)}×)`;
}
