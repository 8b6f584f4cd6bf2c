import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** The resident bytes of each process group. A server leads one, which holds all that it has started. With `only`, the others may be left out. */
export function memoryByGroup(only?: number): Map<number, number> {
  const groups = new Map<number, number>();
  for (const [group, kilobytes] of processes(only)) groups.set(group, (groups.get(group) ?? 0) + 1024 * kilobytes);
  return groups;
}

/** The same for one group, in MB. Unknown on Windows. */
export function megabytesOf(group: number | undefined): number | undefined {
  const bytes = group && memoryByGroup(group).get(group);
  return bytes ? Math.round(bytes / 2 ** 20) : undefined;
}

function processes(only: number | undefined): [group: number, kilobytes: number][] {
  if (process.platform === "win32") return [];
  // Containers often have no `ps`.
  if (process.platform === "linux")
    return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? fromProc(name, only) : []));
  const table = execFileSync("/bin/ps", ["-A", "-o", "pgid=,rss="], { encoding: "utf8" });
  return Array.from(table.matchAll(/(\d+) +(\d+)/g), ([, group, kilobytes]) => [Number(group), Number(kilobytes)]);
}

function fromProc(pid: string, only: number | undefined): [number, number][] {
  try {
    const group = /\) \S+ \d+ (\d+) [^)]*$/.exec(readFileSync(`/proc/${pid}/stat`, "latin1"))?.[1];
    if (only !== undefined && Number(group) !== only) return [];
    const kilobytes = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1];
    return [[Number(group), Number(kilobytes ?? 0)]];
  } catch {
    // It has ended meanwhile.
    return [];
  }
}
