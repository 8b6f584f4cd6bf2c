import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Program } from "./connection.ts";
import type { Contender } from "./contenders.ts";
import type { Home } from "./home.ts";

type PeerHome = Pick<Home, "dir" | "entries" | "usedTools" | "node" | "write">;

interface Peer {
  name: string;
  /** The environment variable that names its package's folder. */
  variable: string;
  /** The variable that names its Node, where ours may be too old. */
  nodeVariable?: string;
  contender(home: PeerHome, folder: string): Omit<Contender, "name">;
}

const PEERS: Peer[] = [
  { name: "mcporter", variable: "BENCH_MCPORTER", nodeVariable: "BENCH_MCPORTER_NODE", contender: mcporter },
  { name: "my-cool-proxy", variable: "BENCH_MY_COOL_PROXY", contender: myCoolProxy },
];
const POLL_MS = 10;
const CONNECT_WAIT_MS = 30_000;
const DAEMON_WAIT_MS = 5000;

/** The other gateways that are installed, over the same servers as ours. */
export function peers(home: PeerHome): Contender[] {
  return PEERS.flatMap((peer) => {
    const folder = folderOf(peer);
    if (!folder) return [];
    const contender = peer.contender(home, folder);
    return { ...contender, name: peer.name, program: { ...contender.program, command: nodeOf(peer) }, foreign: true };
  });
}

export function describePeers(): string {
  return PEERS.map((peer) => {
    const folder = folderOf(peer);
    if (!folder) return `${peer.name} is skipped: \`${peer.variable}\` is not set.`;
    const node = execFileSync(nodeOf(peer), ["-p", "process.versions.node"], { encoding: "utf8", env: {} }).trim();
    return `${peer.name} is ${versionAt(folder)}, on Node ${node}.`;
  }).join(" ");
}

export function versionAt(folder: string): string {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).version;
}

function folderOf({ name, variable }: Peer): string | undefined {
  const folder = process.env[variable];
  if (folder && !existsSync(join(folder, "package.json")))
    throw new Error(`${variable} must name the folder of the ${name} package, but ${folder} has no package.json`);
  return folder && resolve(folder);
}

function nodeOf({ nodeVariable }: Peer): string {
  const node = nodeVariable && process.env[nodeVariable];
  return node ? resolve(node) : process.execPath;
}

function mcporter(home: PeerHome, folder: string): Omit<Contender, "name"> {
  const mcpServers = upstreamsWith(home, { lifecycle: "keep-alive" });
  const config = home.write("mcporter.json", JSON.stringify({ imports: [], mcpServers }));
  const program = home.node(join(folder, "dist/cli.js"), "--config", config, "serve", "--stdio");
  const state = join(home.dir, "mcporter");
  return {
    program: { ...program, env: { ...program.env, MCPORTER_DAEMON_DIR: state }, daemons: daemonsIn(state) },
    toolCall: (tool, args, server = "echo") => ({ name: `${server}__${tool}`, arguments: args }),
    listsAtLeast: home.usedTools,
  };
}

/** mcporter's daemon writes its pid into the scratch home. The file goes with it, so no stale pid is ever signalled. */
function daemonsIn(state: string): Program["daemons"] {
  const folder = join(state, "daemon");
  const pids = (): number[] =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((file) => file.endsWith(".json"))
      .map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")).pid);
  const end = async (): Promise<void> => {
    for (const pid of pids()) {
      const deadline = performance.now() + DAEMON_WAIT_MS;
      signal(pid, "SIGTERM");
      while (signal(pid, 0) && performance.now() < deadline) await sleep(POLL_MS);
      if (performance.now() >= deadline) signal(pid, "SIGKILL");
    }
    rmSync(state, { recursive: true, force: true });
  };
  return { pids, end };
}

/** False if the process is gone. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") return false;
    throw error;
  }
}

function myCoolProxy(home: PeerHome, folder: string): Omit<Contender, "name"> {
  // By default it stores a result of over 50,000 characters instead of relaying it.
  const settings = { transport: "stdio", resultSizeThreshold: 1e9, mcpClients: upstreamsWith(home, { type: "stdio" }) };
  const config = home.write("my-cool-proxy.json", JSON.stringify(settings));
  const program = home.node(join(folder, "bin/my-cool-proxy.mjs"));
  return {
    program: { ...program, env: { ...program.env, CONFIG_PATH: config }, needsSignal: true },
    toolCall(tool, args, server = "echo") {
      const fields = Object.entries(args).map(([name, value]) => `${name}=[==[${value}]==]`);
      return { name: "execute", arguments: { script: `result(${server}.${tool}({${fields.join(",")}}):await())` } };
    },
    listsAtLeast: 2,
    async prepare(connection, server, tools) {
      for (const tool of tools) await askDetails(connection, server, tool);
    },
  };
}

/** It runs no tool whose details were not asked for, and refuses to give them until the server is connected. */
async function askDetails(connection: Connection, luaServerName: string, luaToolName: string): Promise<void> {
  const deadline = performance.now() + CONNECT_WAIT_MS;
  for (;;) {
    try {
      await connection.result({ name: "tool-details", arguments: { luaServerName, luaToolName } });
      return;
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(POLL_MS);
    }
  }
}

function upstreamsWith(home: PeerHome, settings: object): object {
  return Object.fromEntries(
    Object.entries(home.entries).map(([name, { upstream }]) => [name, { ...upstream, ...settings }]),
  );
}
