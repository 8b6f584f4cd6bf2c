import { mkdirSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { join, parse } from "node:path";
import { childEnvironment } from "../../config/environment.ts";
import type { Origin } from "../../config/origin.ts";
import { programFile } from "../../config/paths.ts";
import { removeFolder, whenFree } from "../../disk/busy.ts";
import { dial, listenersOf, runFolder } from "../../ipc/addresses.ts";
import { shakeHands } from "../../ipc/handshake.ts";
import { sleep } from "../../time/wait.ts";
import type { Cancellation } from "../../wire/cancellation.ts";
import { brokerKind, START_FAILURES } from "./protocol.ts";

const POLL_MS = 5;
/** After this, whoever began to start a broker is taken to have been killed. */
const START_MS = 5000;
const MAX_FAILURES = 5;

/** A socket to this build's broker, which is started if there is none. Rejects if none can be had. */
export async function reachBroker(origin: Origin, cancellation: Cancellation): Promise<Socket> {
  const failures: unknown[] = [];
  const failed = (error: unknown): void => void failures.push(error);
  while (!cancellation.reason && failures.length < MAX_FAILURES) {
    const listeners = listenersOf(brokerKind(), origin);
    for (const listener of listeners) {
      const socket = await dial(listener);
      if (!socket) continue;
      // A broker that is slow or paused is waited for, since a second one would run the servers twice.
      const unlisten = cancellation.listen(() => socket.destroy());
      // It may have been on its way out.
      await shakeHands(socket, origin, "client").catch(failed).finally(unlisten);
      if (!socket.destroyed) return socket;
    }
    if (listeners.length === 0 && claimStart(origin)) await startBroker(origin, failed);
    await sleep(POLL_MS * 2 ** failures.length);
  }
  throw cancellation.reason ?? failures.at(-1);
}

/** Called once a broker has published its address, or has failed to. */
export function releaseStart(origin: Origin): void {
  removeFolder(claimOf(origin));
}

/** Spares windows that open together a crowd of brokers. That only one serves is up to the brokers themselves. */
function claimStart(origin: Origin): boolean {
  const claim = claimOf(origin);
  try {
    // A recursive mkdir would fail if the holder removed the folder just then.
    whenFree(() => mkdirSync(claim));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    const claimedAt = whenFree(() => statSync(claim, { throwIfNoEntry: false }))?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - claimedAt) > START_MS) releaseStart(origin);
    return false;
  }
  // The last holder may have finished since we looked.
  if (listenersOf(brokerKind(), origin).length === 0) return true;
  releaseStart(origin);
  return false;
}

function claimOf(origin: Origin): string {
  return join(runFolder(origin), `${brokerKind()}.starting`);
}

async function startBroker(origin: Origin, failed: (error: unknown) => void): Promise<void> {
  // Most windows find a broker running, and never need this.
  const { spawn } = await import("node:child_process");
  // It outlives this window, and so gets none of its folder, streams or credentials.
  const env = { ...childEnvironment({ command: "" }, origin).env, MCP_FACADE_HOME: origin.home };
  const options = { cwd: parse(origin.home).root, env, stdio: "ignore", detached: true, windowsHide: true } as const;
  const fail = (error: Error): void => {
    failed(error);
    removeFolder(claim);
  };
  const claim = claimOf(origin);
  spawn(process.execPath, [programFile("facade.ts"), "broker"], options)
    .on("error", fail)
    .on("exit", (code) => {
      const known = START_FAILURES.find(({ exitCode }) => exitCode === code);
      if (code) fail(new Error(known?.cause ?? `the broker exited with code ${code}`));
    })
    .unref();
}
