import { execFileSync } from "node:child_process";

export interface RunningProcess {
  pid: number;
  parent: number;
  command: string;
}

export function descendantsOf(root: number): RunningProcess[] {
  const all = running();
  const tree = all.filter(({ parent }) => parent === root);
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid));
  return tree;
}

export function stillRunning(processes: RunningProcess[]): RunningProcess[] {
  return running().filter((now) => processes.some(({ pid, command }) => pid === now.pid && command === now.command));
}

/** Without zombies, which a container with no init may never reap. */
function running(): RunningProcess[] {
  const table = execFileSync("ps", ["-Aww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" });
  return [...table.matchAll(/^ *(\d+) +(\d+) [^Z]\S* +(.*)$/gm)].map(([, pid, parent, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}
