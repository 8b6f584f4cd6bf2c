import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface Footprint {
  ownMb: number;
  /** With every descendant. Pages that processes share count once for each. */
  treeMb: number;
  descendants: number;
}

/** Peak memory and exact CPU time come from /proc. */
export const HAS_PROC: boolean = process.platform === "linux";

/** Resident memory, from the `ps` options that Linux and macOS have in common. */
export function footprint(roots: number[]): Footprint {
  const tree = treeOf(roots);
  return {
    ownMb: sum(tree.slice(0, roots.length).map(({ mb }) => mb)),
    treeMb: sum(tree.map(({ mb }) => mb)),
    descendants: tree.length - 1,
  };
}

/** Proportional memory, in which a page counts once however many processes share it. */
export function pssMb(pids: number[]): number {
  const sizes = pids.map((pid) => /^Pss:\s*(\d+)/m.exec(readProc(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0);
  return megabytes(sum(sizes.map(Number)));
}

/** These processes, and then all their descendants. */
export function treeOf(roots: number[]): { pid: number; mb: number }[] {
  const processes = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => {
      const [pid = 0, parent, kib = 0] = line.trim().split(/\s+/).map(Number);
      return { pid, parent, mb: megabytes(kib) };
    });
  const own = processes.filter(({ pid }) => roots.includes(pid));
  if (own.length < roots.length) throw new Error(`ps does not list all of the processes ${roots.join(", ")}`);
  const tree = new Set(own);
  for (const { pid } of tree) for (const other of processes) if (other.parent === pid) tree.add(other);
  return [...tree];
}

/** The most that each process ever had resident, added up. */
export function peakMb(pids: number[]): number {
  const peaks = pids.map((pid) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  return megabytes(sum(peaks.map(Number)));
}

/** The time that the processes' living threads have spent on a CPU. */
export function cpuMs(pids: number[]): number {
  const threads = pids.flatMap((pid) =>
    unlessGone(() => readdirSync(`/proc/${pid}/task`), []).map((id) => `/proc/${pid}/task/${id}`),
  );
  return sum(threads.map((thread) => Number.parseInt(readProc(`${thread}/schedstat`) || "0", 10))) / 1e6;
}

function readProc(file: string): string {
  return unlessGone(() => readFileSync(file, "utf8"), "");
}

/** A process or thread may end after it was listed. */
function unlessGone<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return otherwise;
    throw error;
  }
}

/** The same for their main threads alone. */
export function mainThreadMs(pids: number[]): number {
  return sum(pids.map((pid) => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10))) / 1e6;
}

function megabytes(kib: number): number {
  return (kib * 1024) / 1e6;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
