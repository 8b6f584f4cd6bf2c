// Puts the built gateway in front of three real servers, uses it as an agent would, and counts what that saves.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { messageOf } from "../src/text/message.ts";

interface Program {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

const ROOT: string = resolve(import.meta.dirname, "..");
const NOTE = "Buy oat milk.";
const LINE_CHARS = 116;
const LINES_SHOWN = 4;

const home: string = realpathSync(mkdtempSync(join(tmpdir(), "facade-demo-")));
const clients: Client[] = [];
try {
  await demo();
} catch (error) {
  console.error(`The demo failed: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await Promise.all(clients.map((client) => client.close()));
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}

async function demo(): Promise<void> {
  const notes = join(home, "notes");
  mkdirSync(notes);
  writeFileSync(join(notes, "todo.txt"), NOTE);
  const servers: Record<string, Program> = {
    everything: realServer("everything"),
    files: realServer("filesystem", notes),
    memory: { ...realServer("memory"), env: { MEMORY_FILE_PATH: join(home, "memory.jsonl") } },
  };
  const config = join(home, "facade.servers.json");
  writeFileSync(config, JSON.stringify({ mcpServers: servers }));

  const facade = { command: process.execPath, args: [join(ROOT, "dist/facade.cjs"), "--config", config] };
  const [[gateway], gatewayMb] = await connectAll([facade]);
  if (!gateway) throw new Error("the gateway did not start");
  const listed = (await gateway.listTools()).tools.map((tool) => tool.name);
  console.log(`mcp-facade is in front of three real servers: ${Object.keys(servers).join(", ")}.`);
  console.log(`The agent sees ${listed.length} tools: ${listed.join(", ")}.`);

  const hits = await step(gateway, "discover", { query: "read a text file", limit: 3 }, "files__read");
  const tool = hits.slice(0, hits.indexOf("("));
  const definition = await step(gateway, "describe", { tool }, '"path"');
  await step(gateway, "call", { tool, args: { path: join(notes, "todo.txt") } }, NOTE);

  const [direct, directMb] = await connectAll(Object.values(servers));
  if (directMb && gatewayMb) {
    console.log("\nMemory of a window that has called nothing yet:");
    console.log(`  without the gateway ${String(directMb).padStart(6)} MB, ${direct.length} processes`);
    console.log(`  with it             ${String(gatewayMb).padStart(6)} MB, 1 process`);
  }
  const without = await contextCost(direct);
  const behind = await contextCost([gateway]);
  const saved = Math.round(100 * (1 - behind.tokens / without.tokens));
  console.log("\nTool definitions and instructions, for a host that sends them all in every request (o200k_base):");
  console.log(`  without the gateway ${String(without.tokens).padStart(6)} tokens, ${without.tools} tools`);
  console.log(
    `  with it             ${String(behind.tokens).padStart(6)} tokens, ${behind.tools} tools (${saved}% less)`,
  );
  console.log(
    `The answers of discover and describe above added ${countTokens(hits) + countTokens(definition)} tokens.`,
  );
  console.log("Claude Code and Codex keep tools behind a search of their own: docs/hosts.md has their figures.");
}

/** With the memory in MB that they take, where that can be measured. */
async function connectAll(programs: Program[]): Promise<[Client[], number | undefined]> {
  const connected = await Promise.all(programs.map(connect));
  const tree = new Set(connected.map(({ transport }) => (transport as StdioClientTransport).pid));
  const table = spawnSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).stdout ?? "";
  const rows = table.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  for (const parent of tree) for (const [pid = 0, ppid] of rows) if (ppid === parent) tree.add(pid);
  const kilobytes = rows.reduce((sum, [pid = 0, , rss = 0]) => sum + (tree.has(pid) ? rss : 0), 0);
  return [connected, Math.round(kilobytes / 1024) || undefined];
}

function realServer(name: string, ...args: string[]): Program {
  const file = join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [file, ...args] };
}

async function connect(program: Program): Promise<Client> {
  const client = new Client({ name: "demo", version: "1" });
  const env = { HOME: home, USERPROFILE: home, MCP_FACADE_HOME: home, ...program.env };
  const transport = new StdioClientTransport({ ...program, env, cwd: home, stderr: "pipe" });
  let stderr = "";
  transport.stderr?.on("data", (chunk: Buffer) => {
    stderr += chunk;
  });
  clients.push(client);
  await client.connect(transport).catch((cause: unknown) => {
    throw new Error(`${program.args[0]} did not start: ${messageOf(cause)}\n${stderr}`, { cause });
  });
  return client;
}

/** Calls a tool and shows the start of its answer, which must contain `expected`. */
async function step(client: Client, name: string, args: Record<string, unknown>, expected: string): Promise<string> {
  console.log(`\n> ${name} ${JSON.stringify(args)}`);
  const { content, isError } = CallToolResultSchema.parse(await client.callTool({ name, arguments: args }));
  const text = content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
  if (isError || !text.includes(expected)) throw new Error(`${name} should have answered ${expected}, not:\n${text}`);
  for (const line of text.split("\n").slice(0, LINES_SHOWN)) {
    console.log(`  ${line.length > LINE_CHARS ? `${line.slice(0, LINE_CHARS)}…` : line}`);
  }
  return text;
}

/** Counts only what a host shows the model: names, descriptions, input schemas and the servers' instructions. */
async function contextCost(connections: Client[]): Promise<{ tools: number; tokens: number }> {
  const tools = (await Promise.all(connections.map((client) => client.listTools()))).flatMap((list) => list.tools);
  const texts = [
    ...tools.map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema })),
    ...connections.map((client) => client.getInstructions() ?? ""),
  ];
  return { tools: tools.length, tokens: countTokens(texts.join("\n")) };
}
