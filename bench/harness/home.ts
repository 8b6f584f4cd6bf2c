import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isVisibleTo } from "../../src/gateway/policy.ts";
import { type Catalog, catalogsFor } from "./catalogs.ts";
import { connected, type Program } from "./connection.ts";

/** A scratch home whose config has replaying servers and the echo server, all with warm catalogs. */
export interface Home {
  dir: string;
  config: string;
  catalogs: Catalog[];
  /** The config's entries, by server. */
  entries: Record<string, Entry>;
  /** What is in it, as a phrase for the report. */
  summary: string;
  /** How many tools the config names in `used`. */
  usedTools: number;
  /** Node on a file of this project, with this home and nothing else of the user's environment. */
  node(file: string, ...args: string[]): Program;
  write(name: string, content: string): string;
  /** How often a replaying server has started so far. */
  replayStarts(): number;
}

export interface Entry {
  upstream: Record<string, unknown>;
  used: string[];
}

export const FACADE = "dist/facade.cjs";
export const SDK_GATEWAY = "bench/programs/sdk-gateway.mjs";
export const ECHO_SERVER = "bench/programs/echo-server.cjs";

export const ROOT: string = resolve(import.meta.dirname, "../..");
/** The servers with `used` tools, by their catalog's rank in size: a small, a middling and a large one. */
const USED_QUANTILES = [0.25, 0.5, 0.85];
const USED_A_SERVER = 3;
const WARMING_TRIES = 30;
/** Servers stay up for a while after they gave their catalogs, and 250 at once would take 10 GB. */
const WARMED_AT_ONCE = 26;

const homes = new Map<number, Promise<Home>>();
const scratchFolders: string[] = [];
process.on("exit", () => {
  for (const dir of scratchFolders) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
});

/** A section has one home of each size. It is removed when the process exits. */
export function warmHome(servers = 25): Promise<Home> {
  const home = homes.get(servers) ?? createHome(servers);
  homes.set(servers, home);
  return home;
}

/** An empty scratch home, with a project folder in it. It is removed when the process exits. */
export function scratchHome(): Pick<Home, "dir" | "node" | "write"> {
  const dir = mkdtempSync(join(tmpdir(), "facade-bench-"));
  scratchFolders.push(dir);
  const cwd = join(dir, "project");
  mkdirSync(cwd);
  const env = {
    PATH: process.env.PATH ?? "",
    HOME: dir,
    USERPROFILE: dir,
    MCP_FACADE_HOME: dir,
    MCP_FACADE_CONFIG: join(dir, "facade.servers.json"),
  };
  return {
    dir,
    node: (file, ...args) => ({ command: process.execPath, args: [resolve(ROOT, file), ...args], env, cwd }),
    write(name, content) {
      writeFileSync(join(dir, name), content);
      return join(dir, name);
    },
  };
}

export function stdioEntry({ command, args }: Program, used: string[]): Entry {
  return { upstream: { command, args }, used };
}

async function createHome(servers: number): Promise<Home> {
  const { dir, node, write } = scratchHome();
  const { catalogs, origin } = catalogsFor(servers);
  const used = chooseUsed(catalogs);
  const journal = write("starts", "");
  const replays = catalogs.map((catalog) => {
    const file = write(`${catalog.server}.replay.json`, JSON.stringify(catalog));
    const replay = node("bench/programs/replay-server.cjs", file, journal);
    return [catalog.server, stdioEntry(replay, used.get(catalog.server) ?? [])];
  });
  const entries = { ...Object.fromEntries(replays), echo: stdioEntry(node(ECHO_SERVER), ["echo"]) };
  const config = write("facade.servers.json", JSON.stringify(entries, null, 2));
  const counts = [
    ["echo", 2] as const,
    ...catalogs.map(
      ({ server, tools }) => [server, tools.filter((tool) => isVisibleTo("model", tool)).length] as const,
    ),
  ];
  for (let start = 0; start < counts.length; start += WARMED_AT_ONCE) {
    const batch = new Map(counts.slice(start, start + WARMED_AT_ONCE));
    await warm(node(FACADE, "--config", config, "--only", [...batch.keys()].join(",")), batch);
  }
  await connected(node(SDK_GATEWAY, config), (connection) => connection.listTools());

  const tools = catalogs.flatMap((catalog) => catalog.tools);
  const size = `${tools.length.toLocaleString("en")} tools, ${(JSON.stringify(tools).length / 1e6).toFixed(1)} MB`;
  const usedTools = [...used.values()].flat().length + 1;
  const summary = `an echo server and ${servers} servers that replay ${origin} catalogs (${size}), all cached, with ${usedTools} tools in \`used\``;
  const replayStarts = (): number => readFileSync(journal).length;
  return { dir, config, catalogs, entries, summary, usedTools, node, write, replayStarts };
}

function chooseUsed(catalogs: Catalog[]): Map<string, string[]> {
  const bySize = catalogs
    .map((catalog) => ({ ...catalog, size: JSON.stringify(catalog.tools).length }))
    .sort((a, b) => a.size - b.size);
  const chosen = USED_QUANTILES.flatMap((quantile) => bySize[Math.floor(quantile * bySize.length)] ?? []);
  return new Map(chosen.map(({ server, tools }) => [server, tools.slice(0, USED_A_SERVER).map((tool) => tool.name)]));
}

/** `discover` fetches what is missing, but waits only so long, so it is asked until it has counted every server. */
function warm(gateway: Program, toolCounts: Map<string, number>): Promise<void> {
  return connected(gateway, async (connection) => {
    const expected = [...toolCounts].map(([server, count]) => `# ${server}: ${count} tool`);
    for (let tries = 1; ; tries++) {
      const answer = await connection.call({ name: "discover", arguments: { limit: expected.length + 10 } });
      if (expected.every((line) => answer.includes(line))) return;
      if (tries === WARMING_TRIES) throw new Error(`The catalogs did not all load:\n${answer}`);
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  });
}
