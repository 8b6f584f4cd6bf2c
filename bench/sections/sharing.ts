import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { messageOf } from "../../src/text/message.ts";
import { connected } from "../harness/connection.ts";
import { describeContenders, facade, sdkGateway } from "../harness/contenders.ts";
import { scratchHome } from "../harness/home.ts";
import { type Cells, type Figures, interleave, median, msOf } from "../harness/measure.ts";
import { peers } from "../harness/peers.ts";
import { HAS_PROC, pssMb } from "../harness/processes.ts";
import { type RealServer, realServers } from "../harness/real-servers.ts";
import { cell, rounded, table } from "../harness/table.ts";
import { brokerGone, processesOf, quiet, type Setup, Window, withWindows } from "../harness/window.ts";
import { type Report, ratio, targets } from "../report/report.ts";

type Scratch = ReturnType<typeof scratchHome>;
/** How the config starts its servers. */
type Way = "byNode" | "byNpx";

const WINDOWS = 8;
const MANY_WINDOWS = 80;
const OPENINGS: Record<Way, number> = { byNode: 5, byNpx: 3 };
const SINGLE_STARTS = 7;
const WARM_ROUNDS = 10;
const WARM_CALLS = 300;

const IDLE = `Memory of ${WINDOWS} windows before any call, MB`;
const SOME = "The same once each has used 2 of its 6 servers, MB";
const ALL = "The same once each has used all 6, MB";
const PROCESSES = "Processes by then";
const OPENING = "From opening the first window to a result, ms";
const FURTHER = "First call in another window that is already open, ms";
const WARM = "A later call, ms";
const HEADLINES = [IDLE, SOME, ALL, OPENING, FURTHER];

/** What a user with several windows feels, on real servers, beside what they could use instead. */
export async function sharing(): Promise<Report | undefined> {
  if (!HAS_PROC) return void console.error("sharing is skipped: proportional memory is measured on Linux only.");
  const home = scratchHome();
  const servers = realServers(home);
  const [memory, everything] = servers as [RealServer, RealServer];
  const [setups, npxSetups] = [await setupsOf(home, servers, "byNode"), await setupsOf(home, servers, "byNpx")];
  const byNode = await compare(home, setups, servers, "byNode");
  const byNpx = await compare(home, npxSetups, servers, "byNpx");

  const warm = await withWindows(
    setups.filter((_, at) => typeof byNode[at]?.[ALL] === "number"),
    [everything],
    (windows) => interleave(windows, WARM_ROUNDS, (window) => warmCalls(window, everything)),
  );
  for (const column of byNode) if (typeof column[ALL] === "number") Object.assign(column, warm.shift());
  await brokerGone(home.dir);

  const [direct, npx, pinned] = [setups[0], npxSetups[0], npxSetups.at(-2)] as [Setup, Setup, Setup];
  const singles = await interleave([direct, npx, pinned], SINGLE_STARTS, (setup) => opening(setup, [memory]));
  const [nodeMs, npxMs, pinnedMs] = singles.map((figures) => figures[OPENING]);
  const manyMb = await withWindows(Array(MANY_WINDOWS).fill(npxSetups.at(-1)), servers, (all) => weigh(all, servers));

  const [alone, shared] = byNode.slice(-2);
  const rowsOf = (columns: Cells[], rows: string[]): string[][] =>
    rows.map((row) => [row, ...columns.map((column) => cell(column[row]))]);
  const names = setups.map(({ name }) => name);
  const both = (nodeRows: string[], npxRows: string[]): string =>
    table(
      ["", ...names],
      [
        ["**Servers run by `node`**"],
        ...rowsOf(byNode, nodeRows),
        ["**Servers run by `npx -y`**"],
        ...rowsOf(byNpx, npxRows),
      ],
    );
  return {
    page: [
      "## Several windows",
      `Each window has six real servers: two each of server-memory, server-everything and server-filesystem ${memory.version}. Every gateway that caches catalogs has them cached, and mcp-facade pins the \`npx\` servers. The last column sets \`"share": "user"\` on all six. ${describeContenders()}`,
      both([...HEADLINES, WARM, PROCESSES], [...HEADLINES, PROCESSES]),
      `Memory is the PSS of every process but the host's, in one run. With no gateway, a window starts all six servers at once, and a call waits only for its own. The first window's wait is the median of ${OPENINGS.byNode} starts, or of ${OPENINGS.byNpx} with \`npx\`. The other windows' wait is the median of the ${WINDOWS - 1} that follow it. Both are for server-memory. Later calls go to server-everything, in ${WARM_ROUNDS} rounds of ${WARM_CALLS}.`,
      `With shared and pinned servers, ${MANY_WINDOWS} windows that have used all six take ${rounded(manyMb)} MB. From its spawn to its first result, server-memory alone takes ${cell(nodeMs)} ms by \`node\`, ${cell(npxMs)} ms by \`npx -y\`, and ${cell(pinnedMs)} ms pinned behind the gateway.`,
      targets([
        [
          "Memory with no gateway, over that with shared servers",
          ratio(byNode[0]?.[ALL], shared?.[ALL]),
          "at least",
          4,
        ],
        ["The same with `npx`", ratio(byNpx[0]?.[ALL], byNpx.at(-1)?.[ALL]), "at least", 8],
        ["One server's first result by `npx -y`, over that when pinned", ratio(npxMs, pinnedMs), "at least", 2.5],
        [
          "Starting a server, over another window's first shared call",
          ratio(nodeMs, shared?.[FURTHER]),
          "at least",
          20,
        ],
        ["What sharing adds to a later call, ms", Number(shared?.[WARM]) - Number(alone?.[WARM]), "at most", 0.1],
      ]),
    ].join("\n\n"),
    readme: [
      `Each window has six real servers, on a machine with ${cpus().length} cores. The lazy SDK gateway is a small one that caches catalogs and starts only the server that is called. mcp-facade pins the \`npx\` servers, and in the last column it shares all six.`,
      both(HEADLINES, [IDLE, SOME, OPENING]),
    ].join("\n\n"),
    chart: [IDLE, SOME, OPENING, FURTHER].map((row) => ({
      title: row.replace("The same", "Memory"),
      bars: names.map((name, at) => ({ name, value: byNode[at]?.[row] ?? "not run" })),
    })),
  };
}

/** No gateway comes first. The last two are ours, without and with sharing. */
async function setupsOf(home: Scratch, servers: RealServer[], way: Way): Promise<Setup[]> {
  const configOf = (share?: string): Parameters<typeof peers>[0] & { config: string } => {
    const entries = Object.fromEntries(
      servers.map(({ name, env, call, version, [way]: { command, args } }) => [
        name,
        { upstream: { command, args, env }, used: [call.name], share, pin: way === "byNpx" ? version : undefined },
      ]),
    );
    const write: Scratch["write"] = (name, content) => home.write(`${way}-${name}`, content);
    const config = write(`${share ?? "window"}.json`, JSON.stringify(entries));
    return { ...home, write, entries, config, usedTools: servers.length };
  };
  const plain = configOf();
  const sdk = sdkGateway(plain);
  const ours = [facade(plain), { ...facade(configOf("user")), name: "mcp-facade, shared" }];
  // These runs store the catalogs, and install the pins.
  await connected(sdk.program, (connection) => connection.listTools());
  for (const { program } of ours)
    execFileSync(program.command, [...program.args, "tools"], { ...program, stdio: "pipe" });
  await brokerGone(home.dir);
  return [
    { name: "No gateway", program: (server) => server[way] },
    ...[sdk, ...peers(plain), ...ours].map((gateway) => ({ name: gateway.name, foreign: gateway.foreign, gateway })),
  ];
}

async function compare(home: Scratch, setups: Setup[], servers: RealServer[], way: Way): Promise<Cells[]> {
  const failed = new Set<Setup>();
  const attempt = async (setup: Setup, work: () => Promise<Figures>): Promise<Figures> => {
    try {
      return failed.has(setup) ? {} : await work();
    } catch (error) {
      if (!setup.foreign) throw new Error(setup.name, { cause: error });
      console.error(`${setup.name}: ${messageOf(error).slice(0, 300)}`);
      failed.add(setup);
      return {};
    } finally {
      await brokerGone(home.dir);
    }
  };
  const weights = await interleave(setups, 1, (setup) => attempt(setup, () => severalWindows(setup, servers)));
  const waits = await interleave(setups, OPENINGS[way], (setup) => attempt(setup, () => opening(setup, servers)));
  return setups.map((setup, at) =>
    failed.has(setup) ? Object.fromEntries(HEADLINES.map((row) => [row, "failed"])) : { ...weights[at], ...waits[at] },
  );
}

function severalWindows(setup: Setup, servers: RealServer[]): Promise<Figures> {
  return withWindows(Array(WINDOWS).fill(setup), servers, async (windows) => {
    const idle = await weigh(windows, []);
    const firstCalls: number[] = [];
    for (const window of windows) firstCalls.push(await msOf(() => window.call(servers[0] as RealServer)));
    return {
      [IDLE]: idle,
      [FURTHER]: median(firstCalls.slice(1)),
      [SOME]: await weigh(windows, servers.slice(0, 2)),
      [ALL]: await weigh(windows, servers),
      [PROCESSES]: processesOf(windows).length,
    };
  });
}

/** The windows' memory once each has called these servers. */
async function weigh(windows: Window[], called: RealServer[]): Promise<number> {
  for (const window of windows) await Promise.all(called.map((server) => window.call(server)));
  await quiet(windows);
  return pssMb(processesOf(windows));
}

async function opening(setup: Setup, servers: RealServer[]): Promise<Figures> {
  const began = performance.now();
  const window = new Window(setup, servers);
  try {
    await window.call(servers[0] as RealServer);
    return { [OPENING]: performance.now() - began };
  } finally {
    await window.close();
  }
}

async function warmCalls(window: Window, server: RealServer): Promise<Figures> {
  const times: number[] = [];
  while (times.length < WARM_CALLS) times.push(await msOf(() => window.call(server)));
  return { [WARM]: median(times) };
}
