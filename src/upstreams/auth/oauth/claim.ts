import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import type { Login } from "./token-file.ts";

type Claim = NonNullable<Login["claim"]>;

export function ownClaim(): Claim {
  return { host: hostname(), pid: process.pid, started: linuxStatus(process.pid)?.started };
}

/** Whether another process has made the claim, and still exists. Between machines, only the lock can tell. */
export function isHeldElsewhere({ host, pid, started }: Claim): boolean {
  if (host !== hostname() || pid === process.pid || pid <= 0) return false;
  const status = linuxStatus(pid);
  // A container may never reap a process that has ended, and gives out the same ids after a restart.
  if (status) return status.state !== "Z" && status.started === started;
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
