import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection, type Program } from "../harness/connection.ts";
import { FACADE, scratchHome } from "../harness/home.ts";
import { type Figures, interleave, median, msOf } from "../harness/measure.ts";
import { peers } from "../harness/peers.ts";
import { cpuMs, HAS_PROC, pssMb, treeOf } from "../harness/processes.ts";
import { type RealServer, realServers } from "../harness/real-servers.ts";
import { rounded, table } from "../harness/table.ts";

const WINDOWS = 8;
const MANY_WINDOWS = 80;
const ROUNDS = 7;
const WARM_ROUNDS = 10;
const WARM_CALLS = 300;
/** A model takes at least this long to ask for its first call. */
const THINKING_MS = 500;

/** One way to give a window its servers. With no gateway, the window starts each of them as its `program`. */
type Setup = { label: string } & ({ gateway: Program } | { program(server: RealServer): Program });

/** A host with its connections open. */
interface Window {
  connections: Connection[];
  call(server: RealServer): Promise<void>;
}

/** What sharing and pins save, on real servers. */
export async function sharing(): Promise<string> {
  if (!HAS_PROC) return "## Sharing and pins\n\nSkipped: proportional memory is measured on Linux only.";
  const home = scratchHome();
  const servers = realServers(home);
  const [memory, everything] = servers as [RealServer, RealServer];
  const entriesOf = (way: "byNode" | "byNpx", share?: string): Parameters<typeof peers>[0]["entries"] =>
    Object.fromEntries(
      servers.map(({ name, env, call, version, [way]: { command, args } }) => [
        name,
        { upstream: { command, args, env }, used: [call.name], share, pin: way === "byNpx" ? version : undefined },
      ]),
    );
  const ours = (label: string, way: "byNode" | "byNpx", share?: string): Setup => {
    const config = home.write(`${way}-${share}.json`, JSON.stringify(entriesOf(way, share)));
    const gateway = home.node(FACADE, "--config", config);
    // This installs the pins, and stores the catalogs.
    execFileSync(gateway.command, [...gateway.args, "tools"], { ...gateway, stdio: "pipe" });
    return { label, gateway };
  };
  const direct: Setup = { label: "No gateway", program: ({ byNode }) => byNode };
  const npx: Setup = { label: "No gateway, by `npx -y`", program: ({ byNpx }) => byNpx };
  const shared = ours("Shared", "byNode", "user");
  const sharedPins = ours("Shared and pinned", "byNpx", "user");
  const pinned = ours("Pinned", "byNpx");
  const unshared = ours("Unshared", "byNode");
  const mcporter = peers({ ...home, entries: entriesOf("byNode"), usedTools: servers.length })
    .filter(({ name }) => name === "mcporter")
    .map(({ program }): Setup => ({ label: "mcporter's daemon", gateway: program }));

  const rows: string[][] = [];
  const weigh = async (setup: Setup, count: number): Promise<number> => {
    const { processes, mb, cpu } = await weighWindows(setup, servers, count);
    rows.push([setup.label, `${count}`, `${processes}`, rounded(mb), rounded(cpu / 1000)]);
    await brokerGone(home.dir);
    return mb;
  };
  await brokerGone(home.dir);
  const byNode = [await weigh(direct, WINDOWS), await weigh(shared, WINDOWS)];
  const byNpx = [await weigh(npx, WINDOWS), await weigh(sharedPins, WINDOWS)];
  for (const setup of mcporter) await weigh(setup, WINDOWS);
  await weigh(sharedPins, MANY_WINDOWS);

  const [fromNpx, fromPin, fromNode] = await interleave([npx, pinned, direct], ROUNDS, (each) => start(each, memory));
  const joining: Figures[] = [];
  const warm: Figures[] = [];
  for (const setup of [shared, ...mcporter]) joining.push(await secondWindow(setup, memory));
  await brokerGone(home.dir);
  await withWindows([unshared, shared, ...mcporter], [everything], async (windows) => {
    warm.push(...(await interleave(windows, WARM_ROUNDS, (window) => warmCalls(window, everything))));
  });
  await brokerGone(home.dir);

  const of = (key: string, ...figures: (Figures | undefined)[]): number[] => figures.map((each) => each?.[key] ?? NaN);
  const [alone = NaN, inBroker = NaN] = of("ms", ...warm);
  const targets = [
    ratioRow(`PSS of ${WINDOWS} windows, against no gateway, MB`, byNode, 4),
    ratioRow("The same, where the servers are run by `npx`, MB", byNpx, 8),
    ratioRow("Spawn to first result, pinned, against `npx -y`, ms", of("ms", fromNpx, fromPin), 2.5),
    ratioRow("First call in a second window, against starting the server, ms", of("ms", fromNode, joining[0]), 20),
    [
      "A warm shared call, against an unshared one, ms",
      ...[alone, inBroker].map(rounded),
      `${rounded(inBroker - alone)} more`,
      `0.1 more: ${inBroker - alone <= 0.1 ? "met" : "missed"}`,
    ],
  ];
  const timeRows = (what: string, setups: Setup[], figures: (Figures | undefined)[]): string[][] =>
    setups.map(({ label }, at) => [
      `${what}: ${label}`,
      ...["ms", "cpu"].flatMap((key) => of(key, figures[at]).map(rounded)),
    ]);
  return [
    "## Sharing and pins",
    table(["", "Without", "With", "Result", "Target"], targets),
    table(["", "Windows", "Processes", "PSS, MB", "CPU time, s"], rows),
    table(
      ["", "Time, ms", "CPU time, ms"],
      [
        ...timeRows("Spawn to first result", [direct, npx, pinned], [fromNode, fromNpx, fromPin]),
        ...timeRows("First call in a second window", [shared, ...mcporter], joining),
        ...timeRows("Warm call", [unshared, shared, ...mcporter], warm),
      ],
    ),
    `Each window calls six servers: two each of server-memory, server-everything and server-filesystem ${memory.version}. Memory is from one run, and counts every process but the host's. Times are medians of ${ROUNDS} starts of server-memory, whose second window calls ${THINKING_MS} ms after its list, and of ${WARM_ROUNDS} rounds of ${WARM_CALLS} calls to server-everything.${mcporter.length > 0 ? "" : " mcporter is not installed."}`,
  ].join("\n\n");
}

function ratioRow(label: string, [without = NaN, ours = NaN]: number[], target: number): string[] {
  const ratio = without / ours;
  return [
    label,
    rounded(without),
    rounded(ours),
    `${rounded(ratio)}×`,
    `${target}×: ${ratio >= target ? "met" : "missed"}`,
  ];
}

async function weighWindows(
  setup: Setup,
  servers: RealServer[],
  count: number,
): Promise<Record<"processes" | "mb" | "cpu", number>> {
  return withWindows(Array(count).fill(setup), servers, async (windows) => {
    for (const window of windows) await Promise.all(servers.map(window.call));
    await sleep(THINKING_MS);
    const pids = processesOf(windows);
    return { processes: pids.length, mb: pssMb(pids), cpu: cpuMs(pids) };
  });
}

async function start(setup: Setup, server: RealServer): Promise<Figures> {
  const began = performance.now();
  return withWindows([setup], [server], async (windows) => {
    await windows[0]?.call(server);
    return { ms: performance.now() - began, cpu: cpuMs(processesOf(windows)) };
  });
}

function secondWindow(setup: Setup, server: RealServer): Promise<Figures> {
  // Closing a peer's window would end its daemon, so all stay open.
  return withWindows(Array(1 + ROUNDS).fill(setup), [server], async ([first, ...others]) => {
    await first?.call(server);
    const samples: Figures[] = [];
    for (const window of others) {
      await sleep(THINKING_MS);
      const pids = processesOf([first as Window, window]);
      const before = cpuMs(pids);
      samples.push({ ms: await msOf(() => window.call(server)), cpu: cpuMs(pids) - before });
    }
    return { ms: median(samples.map(({ ms = NaN }) => ms)), cpu: median(samples.map(({ cpu = NaN }) => cpu)) };
  });
}

async function warmCalls(window: Window, server: RealServer): Promise<Figures> {
  await window.call(server);
  const pids = processesOf([window]);
  const before = cpuMs(pids);
  const times: number[] = [];
  while (times.length < WARM_CALLS) times.push(await msOf(() => window.call(server)));
  return { ms: median(times), cpu: (cpuMs(pids) - before) / WARM_CALLS };
}

/** Opens the windows one after another, each with its tools listed, and closes them after `work`. */
async function withWindows<T>(
  setups: Setup[],
  servers: RealServer[],
  work: (windows: Window[]) => Promise<T>,
): Promise<T> {
  const windows: Window[] = [];
  try {
    for (const setup of setups) {
      const hasGateway = "gateway" in setup;
      const connections = (hasGateway ? [setup.gateway] : servers.map(setup.program)).map(
        (each) => new Connection(each),
      );
      const call = async (server: RealServer): Promise<void> => {
        const name = hasGateway ? `${server.name}__${server.call.name}` : server.call.name;
        const text = await connections[hasGateway ? 0 : servers.indexOf(server)]?.call({ ...server.call, name });
        if (!text?.includes(server.expected)) throw new Error(`${setup.label}: ${name} gave ${text}`);
      };
      windows.push({ connections, call });
      await Promise.all(connections.map((each) => each.initialize().then(() => each.listTools())));
    }
    return await work(windows);
  } finally {
    await Promise.all(windows.flatMap(({ connections }) => connections.map((each) => each.close())));
  }
}

/** The broker is among them, as a child of the window that started it. */
function processesOf(windows: Window[]): number[] {
  const roots = windows.flatMap(({ connections }) => connections.flatMap(({ pids }) => pids));
  return treeOf([...new Set(roots)]).map(({ pid }) => pid);
}

/** Or the next windows would find it, and it would be the child of none of them. */
async function brokerGone(home: string): Promise<void> {
  const deadline = performance.now() + 10_000;
  while (readdirSync(join(home, "run")).some((name) => /^broker-.*address$/.test(name))) {
    if (performance.now() > deadline) throw new Error("the broker has outlived its windows");
    await sleep(20);
  }
}
