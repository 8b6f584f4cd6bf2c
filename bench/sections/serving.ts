import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TokenStore } from "../../src/serve/http/auth/tokens.ts";
import type { Program } from "../harness/connection.ts";
import { ECHO_SERVER, FACADE, scratchHome, stdioEntry } from "../harness/home.ts";
import { HttpSession } from "../harness/http-session.ts";
import { type Figures, interleave, msOf } from "../harness/measure.ts";
import { versionAt } from "../harness/peers.ts";
import { cpuMs, footprint, HAS_PROC } from "../harness/processes.ts";
import { comparison, rounded, table } from "../harness/table.ts";

interface Entrant {
  name: string;
  tool: string;
  program(port: string): Program;
}

interface Running extends Entrant {
  pid: number;
  port: number;
  session: HttpSession;
}

const ROUNDS = 7;
const AT_ONCE = 16;
const CALLS_A_ROUND = 2000;
const WARMING_CALLS = 5000;
const SOAK_CALLS: number = Number(process.env.BENCH_SOAK_CALLS ?? 1_000_000);
const SOAK_STEPS = 5;
const USERS = 100;
const SESSIONS_EACH = 10;
const START_TRIES = 600;

/** What `serve` costs, with authentication and the audit log on. */
export async function serving(): Promise<string> {
  const { dir, node, write } = scratchHome();
  const echo = node(ECHO_SERVER);
  const $serve = { audit: "audit.jsonl", limits: { callsPerSecond: 1_000_000 } };
  write("facade.servers.json", JSON.stringify({ $serve, echo: { ...stdioEntry(echo, ["echo"]), share: "everyone" } }));
  const tokens = new TokenStore(dir);
  const children: ChildProcess[] = [];
  const start = (entrant: Entrant): Promise<Running> => run(entrant, tokens.create("bench", undefined), children);
  const ours: Entrant = {
    name: "mcp-facade",
    tool: "echo__echo",
    program: (port) => node(FACADE, "serve", "--listen", `127.0.0.1:${port}`),
  };
  const command = [echo.command, ...echo.args];
  const peer = (name: string, variable: string, file: string, args: (port: string) => string[]): Entrant[] => {
    const folder = process.env[variable];
    if (!folder) console.error(`${name} is skipped: ${variable} is not set.`);
    const program = (port: string): Program => node(join(folder ?? "", file), ...args(port));
    return folder ? [{ name: `${name} ${versionAt(folder)}`, tool: "echo", program }] : [];
  };
  const entrants: Entrant[] = [
    ours,
    { name: "Minimal relay", tool: "echo", program: (port) => node("bench/programs/http-front.cjs", port, ...command) },
    ...peer("mcp-proxy", "BENCH_MCP_PROXY", "dist/bin/mcp-proxy.mjs", (port) => [
      ...`--host 127.0.0.1 --port ${port} --server stream --`.split(" "),
      ...command,
    ]),
    ...peer("supergateway", "BENCH_SUPERGATEWAY", "dist/index.js", (port) => [
      ...`--port ${port} --outputTransport streamableHttp --stateful --logLevel none --stdio`.split(" "),
      command.map((word) => `"${word}"`).join(" "),
    ]),
  ];
  try {
    const running: Running[] = [];
    for (const entrant of entrants) running.push(await start(entrant));
    const columns = await interleave(running, ROUNDS, sample);
    const load = loadavg()[0]?.toFixed(1);
    const perSession = await sessionKb(await start(ours), tokens);
    return [
      "## Serving over HTTP",
      comparison(running, columns),
      `Medians of ${ROUNDS} rounds, in one legacy session with a stdio echo server behind each. Only mcp-facade checks a token and writes an audit log. CPU time and memory are the gateway's own. The load average was ${load}; on a busy machine, CPU time says more than calls a second.`,
      `${rounded(USERS * SESSIONS_EACH)} sessions of ${USERS} users, each with an open stream and one call made to a shared server, add ${rounded(perSession)} KB each.`,
      await soak(running[0] as Running),
    ].join("\n\n");
  } finally {
    for (const child of children) child.kill();
  }
}

async function run(entrant: Entrant, token: string, children: ChildProcess[]): Promise<Running> {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  const { command, args, env, cwd } = entrant.program(`${port}`);
  // supergateway stops when its stdin ends.
  const child = spawn(command, args, { env, cwd, stdio: ["pipe", "ignore", "ignore"] });
  children.push(child);
  for (let tries = 1; ; tries++) {
    const session = await new HttpSession(port, token).open().catch((error) => {
      if (tries === START_TRIES || child.exitCode !== null) throw new Error(`${entrant.name} failed`, { cause: error });
      return sleep(100);
    });
    if (!session) continue;
    const running = { ...entrant, pid: child.pid as number, port, session };
    await call(running, WARMING_CALLS, AT_ONCE);
    return running;
  }
}

async function call({ session, tool }: Running, calls: number, atOnce: number): Promise<void> {
  let left = calls;
  const caller = async (): Promise<void> => {
    while (left-- > 0) await session.echo(tool);
  };
  await Promise.all(Array.from({ length: atOnce }, caller));
  session.hangUp();
}

async function sample(running: Running): Promise<Figures> {
  const single = await msOf(() => call(running, CALLS_A_ROUND / 10, 1));
  const cpuBefore = HAS_PROC ? cpuMs([running.pid]) : 0;
  const ms = await msOf(() => call(running, CALLS_A_ROUND, AT_ONCE));
  return {
    "One call at a time, ms": single / (CALLS_A_ROUND / 10),
    [`Calls a second, ${AT_ONCE} at once`]: (CALLS_A_ROUND / ms) * 1000,
    ...(HAS_PROC && { "CPU time a call, µs": ((cpuMs([running.pid]) - cpuBefore) / CALLS_A_ROUND) * 1000 }),
    "RSS, MB": footprint([running.pid]).ownMb,
  };
}

async function sessionKb({ pid, port, tool }: Running, tokens: TokenStore): Promise<number> {
  const before = footprint([pid]).ownMb;
  const sessions: HttpSession[] = [];
  for (let user = 0; user < USERS; user++) {
    const token = tokens.create(`user-${user}`, undefined);
    for (let count = 0; count < SESSIONS_EACH; count++) {
      const session = await new HttpSession(port, token).open();
      await session.echo(tool);
      await session.listen();
      sessions.push(session);
    }
  }
  const added = footprint([pid]).ownMb - before;
  for (const session of sessions) session.close();
  return (added * 1000) / sessions.length;
}

async function soak(running: Running): Promise<string> {
  const steps = Array.from({ length: SOAK_STEPS }, (_, step) => rounded(((step + 1) * SOAK_CALLS) / SOAK_STEPS));
  const sizes: string[] = [];
  for (const _ of steps) {
    await call(running, SOAK_CALLS / SOAK_STEPS, AT_ONCE);
    sizes.push(rounded(footprint([running.pid]).ownMb));
  }
  return table(["Further calls", ...steps], [["RSS of mcp-facade, MB", ...sizes]]);
}
