import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import type { Login } from "./token-file.ts";

type Claim = NonNullable<Login["claim"]>;

/** Longer than any refresh takes while the machine is awake. */
const MAX_AGE_MS = 15 * 60_000;

/** It names no host, since a laptop's name can change with the network that it wakes up in. */
export function ownClaim(): Claim {
  return { pid: process.pid, started: linuxStatus(process.pid)?.started, at: Date.now() };
}

/**
 * Whether another process has made the claim, and still exists. Between machines, only the lock can tell. `hasWaited`
 * says that a process which has just woken from sleep has had time to finish.
 */
export function isHeldElsewhere({ pid, started, at = 0 }: Claim, hasWaited: boolean): boolean {
  if (pid === process.pid || pid <= 0) return false;
  const status = linuxStatus(pid);
  // A container may never reap a process that has ended, and gives out the same ids after a restart.
  if (status) return status.state !== "Z" && status.started === started;
  // After a power cut, or long after a kill, the id may be any program's.
  const ageMs = Date.now() - at;
  if (ageMs > uptime() * 1000 || (hasWaited && ageMs > MAX_AGE_MS)) return false;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function linuxStatus(pid: number): { state: string | undefined; started: string | undefined } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The fields follow the program's name, which may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0], started: fields[19] };
  } catch {
    return undefined;
  }
}
