import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { now, sleep } from "../../src/time/wait.ts";
import type { Host, ToolCall, Turn } from "./host.ts";
import { startModel } from "./model.ts";
import { descendantsOf, type RunningProcess, stillRunning } from "./processes.ts";
import { startServe } from "./serve.ts";

export interface Plan {
  modules: string;
  home: string;
  project: string;
  servers: Record<string, unknown>;
  calls: ToolCall[];
  /** Where several hosts run together: waited for after the last call, and after the host has exited. */
  together?: { called(): Promise<void>; exited(): Promise<void> };
  overHttp?: boolean;
}

export interface Outcome {
  exitCode: number | null;
  output: string;
  turns: Turn[];
  /** The lines that the host sent to the gateway. */
  wire: string[];
  /** The host's descendants, as seen at each request to the model. */
  started: RunningProcess[];
  leftOver: RunningProcess[];
}

export const ROOT: string = resolve(import.meta.dirname, "../..");
const HOST_TIMEOUT_MS = 120_000;
const SHUTDOWN_MS = 5000;
const POLL_MS = 100;

/** Runs one prompt in a host, with the gateway as its only server, and reports what could be seen from outside. */
export async function runHost(
  host: Host,
  { modules, home, project, servers, calls, together, overHttp }: Plan,
): Promise<Outcome> {
  mkdirSync(home, { recursive: true });
  const config = join(home, "facade.servers.json");
  const wireFile = join(home, "wire.jsonl");
  writeFileSync(config, JSON.stringify(servers));
  writeFileSync(wireFile, "");
  const served = overHttp ? await startServe(join(ROOT, "dist/facade.cjs"), config, join(home, "server")) : undefined;
  const gateway = served?.remote ?? {
    command: process.execPath,
    args: ["--require", join(import.meta.dirname, "wire-tap.cjs"), join(ROOT, "dist/facade.cjs"), "--config", config],
    env: { WIRE_TAP: wireFile },
  };
  const started: RunningProcess[] = [];
  const model = await startModel(
    host,
    calls,
    (body) => {
      appendFileSync(join(home, "model.jsonl"), `${JSON.stringify(body)}\n`);
      if (child.pid) started.push(...descendantsOf(child.pid));
    },
    together?.called,
  );
  const { command, args, env } = host.prepare({ modules, home, modelOrigin: model.origin, gateway });
  const child = spawn(command, args, {
    cwd: project,
    env: { PATH: process.env.PATH, HOME: home, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: HOST_TIMEOUT_MS,
  });
  const printed = Promise.all([text(child.stdout), text(child.stderr)]);
  await once(child, "exit");
  model.close();
  await together?.exited();
  await served?.stop();

  const deadline = now() + SHUTDOWN_MS;
  while (stillRunning(started).length > 0 && now() < deadline) await sleep(POLL_MS);
  const leftOver = stillRunning(started);
  for (const { pid } of leftOver) process.kill(pid, "SIGKILL");
  const wire = readFileSync(wireFile, "utf8").split("\n").filter(Boolean);
  return { exitCode: child.exitCode, output: (await printed).join(""), turns: model.turns, wire, started, leftOver };
}
