import { isDeepStrictEqual } from "node:util";
import { connected, type Program } from "../harness/connection.ts";
import { FACADE, scratchHome } from "../harness/home.ts";
import { rounded, table } from "../harness/table.ts";
import { Transcript, tokensOf } from "../harness/transcript.ts";
import { GRAPH, INCIDENTS, LOG, TASKS, type Task } from "../tasks/tasks.ts";

/** What `import` writes into a new config. */
const IMPORTED = { $defaults: { maxResultChars: 40_000 }, facade: { used: ["read", "result"] } };

interface Outcome {
  answer: string[];
  /** The tool lists and the searches. */
  setUpTokens: number;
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
    const whole = ({ setUpTokens, callTokens, answer }: Outcome): number =>
      setUpTokens + callTokens + tokensOf(answer.join("\n"));
    rows.push([task.name, task.data, saving(plain.callTokens, ours.callTokens), saving(whole(plain), whole(ours))]);
  }
  return [
    "## Tokens of whole tasks",
    table(["Plain → gateway", "Data", "Calls and results", "With lists, `discover` and the answer"], rows),
    "Scripted steps on server-filesystem and server-memory with `maxResultChars` at 40,000, which must reach the same answer both ways; requests count, a result counts once in its cheaper form, and the gateway's side pays for a first look at the data.",
  ].join("\n\n");
}

function withPlainCalls(task: Task, filesProgram: Program, memoryProgram: Program): Promise<Outcome> {
  return connected(filesProgram, (files) =>
    connected(memoryProgram, async (memory) => {
      const [setUp, calls] = [new Transcript(), new Transcript()];
      await setUp.list(files);
      await setUp.list(memory);
      const answer = await task.plain((name, args) => {
        const [server, tool = ""] = name.split("__");
        return calls.call(server === "files" ? files : memory, tool, args);
      });
      return { answer, setUpTokens: setUp.tokens, callTokens: calls.tokens };
    }),
  );
}

function throughGateway(task: Task, program: Program): Promise<Outcome> {
  return connected(program, async (gateway) => {
    const [setUp, calls] = [new Transcript(), new Transcript()];
    await setUp.list(gateway);
    for (const [query, tool] of Object.entries(task.searches)) {
      const hits = await setUp.call(gateway, "discover", { query });
      if (!hits.includes(`${tool}(`)) throw new Error(`"${query}" did not find ${tool}:\n${hits}`);
    }
    const answer = await task.gateway((tool, args) => calls.call(gateway, tool, args));
    return { answer, setUpTokens: setUp.tokens, callTokens: calls.tokens };
  });
}

function saving(plain: number, ours: number): string {
  return `${plain.toLocaleString("en")} → ${ours.toLocaleString("en")} (${rounded(plain / ours)}×)`;
}
