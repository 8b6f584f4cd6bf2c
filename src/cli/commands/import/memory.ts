import { AsyncLocalStorage } from "node:async_hooks";
import { type ChildProcess, execFile } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { promisify } from "node:util";
import type { HostLaunch } from "../../../import/launch.ts";
import { settlesWithin } from "../../../time/wait.ts";
import { startProcess } from "../../../upstreams/stdio/process.ts";
import { IDENTITY, LEGACY_VERSION } from "../../../wire/protocol.ts";

const GATEWAY_START_MS = 10_000;
const starter = new AsyncLocalStorage<ChildProcess[]>();

/** The resident memory in MB, once `work` is done, of the processes that it started. Unknown where there is no `ps`. */
export async function memoryAfter(work: () => Promise<unknown>): Promise<number | undefined> {
  const children: ChildProcess[] = [];
  const note = (message: unknown): void => {
    if (starter.getStore() === children) children.push((message as { process: ChildProcess }).process);
  };
  subscribe("child_process", note);
  await starter.run(children, work).finally(() => unsubscribe("child_process", note));
  return memoryOf(children.flatMap(({ pid }) => pid ?? []));
}

/** The same for a gateway that has just greeted its host. */
export async function gatewayMemory({ command, args, env, cwd }: HostLaunch): Promise<number | undefined> {
  const gateway = await startProcess(command, args, { env, cwd }).catch(() => undefined);
  if (!gateway) return undefined;
  const params = { protocolVersion: LEGACY_VERSION, capabilities: {}, clientInfo: IDENTITY };
  gateway.stderr.resume();
  gateway.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await settlesWithin(Promise.race([once(gateway.stdout, "data"), gateway.ended]), GATEWAY_START_MS);
  return memoryOf([gateway.pid]).finally(() => gateway.stop());
}

/** With their descendants, since `npx` starts a server as its grandchild. */
async function memoryOf(pids: number[]): Promise<number | undefined> {
  if (pids.length === 0) return undefined;
  const listing = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss="]).catch(() => undefined);
  const rows = listing?.stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number)) ?? [];
  const tree = new Set(pids);
  for (const parent of tree) for (const [pid = 0, ppid] of rows) if (ppid === parent) tree.add(pid);
  const kilobytes = rows.reduce((sum, [pid = 0, , rss = 0]) => sum + (tree.has(pid) ? rss : 0), 0);
  return kilobytes > 0 ? Math.round(kilobytes / 1024) : undefined;
}
