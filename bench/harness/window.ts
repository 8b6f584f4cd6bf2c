// A host's window on real servers, with or without a gateway.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WrongAnswer } from "./answers.ts";
import { Connection, type Program } from "./connection.ts";
import type { Contender } from "./contenders.ts";
import { cpuMs, treeOf } from "./processes.ts";
import type { RealServer } from "./real-servers.ts";

/** One way to give a window its servers. With no gateway, the window starts each of them as its `program`. */
export type Setup = { name: string; foreign?: boolean } & (
  | { gateway: Contender }
  | { program(server: RealServer): Program }
);

const QUIET_MS = 200;
/** Processes that use less than this share of a core have finished starting. */
const QUIET_SHARE = 0.1;
const PATIENCE_MS = 60_000;

/** It starts its programs at once and lists their tools, as a host does. A call waits only for its own server. */
export class Window {
  private readonly connections: Connection[];
  private readonly listed: Promise<unknown>[];
  private readonly prepared = new Set<RealServer>();

  constructor(
    private readonly setup: Setup,
    private readonly servers: RealServer[],
  ) {
    const programs = "gateway" in setup ? [setup.gateway.program] : servers.map(setup.program);
    this.connections = programs.map((program) => new Connection(program));
    this.listed = this.connections.map((each) => each.initialize().then(() => each.listTools()));
    // The failure goes to whoever waits for that list.
    for (const list of this.listed) list.catch(() => {});
  }

  get pids(): number[] {
    return this.connections.flatMap(({ pids }) => pids);
  }

  async ready(): Promise<void> {
    await Promise.all(this.listed);
  }

  async call(server: RealServer): Promise<void> {
    const gateway = "gateway" in this.setup ? this.setup.gateway : undefined;
    const at = gateway ? 0 : this.servers.indexOf(server);
    const connection = this.connections[at] as Connection;
    const { name, arguments: args } = server.call;
    await this.listed[at];
    if (!this.prepared.has(server)) await gateway?.prepare?.(connection, server.name, [name]);
    this.prepared.add(server);
    const text = await connection.call(gateway?.toolCall(name, args, server.name) ?? server.call);
    if (!text.includes(server.expected)) throw new WrongAnswer(`${this.setup.name}: ${name} gave ${text}`);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.listed);
    await Promise.all(this.connections.map((each) => each.close()));
  }
}

/** Opens the windows one after another, each with its tools listed, and closes them after `work`. */
export async function withWindows<T>(
  setups: Setup[],
  servers: RealServer[],
  work: (windows: Window[]) => Promise<T>,
): Promise<T> {
  const windows: Window[] = [];
  try {
    for (const setup of setups) {
      windows.push(new Window(setup, servers));
      await windows.at(-1)?.ready();
    }
    return await work(windows);
  } finally {
    await Promise.all(windows.map((window) => window.close()));
  }
}

/** The broker is among them, as a child of the window that started it. */
export function processesOf(windows: Window[]): number[] {
  return treeOf([...new Set(windows.flatMap(({ pids }) => pids))]).map(({ pid }) => pid);
}

/** Waits for the servers that a gateway starts in the background. */
export async function quiet(windows: Window[]): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const before = cpuMs(processesOf(windows));
    await sleep(QUIET_MS);
    if (Math.abs(cpuMs(processesOf(windows)) - before) < QUIET_MS * QUIET_SHARE) return;
  }
  throw new Error("its processes never came to rest");
}

/** The next windows would otherwise find the broker, which would then be the child of none of them. */
export async function brokerGone(home: string): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  const run = join(home, "run");
  while (existsSync(run) && readdirSync(run).some((name) => /^broker-.*address$/.test(name))) {
    if (performance.now() > deadline) throw new Error("the broker has outlived its windows");
    await sleep(20);
  }
}
