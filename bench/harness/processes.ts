import { execFileSync } from "node:child_process";

export interface Footprint {
  ownMb: number;
  /** With every descendant. Pages that processes share count once for each. */
  treeMb: number;
  descendants: number;
}

/** Resident memory, from the `ps` options that Linux and macOS have in common. */
export function footprint(root: number): Footprint {
  const processes = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => {
      const [pid, parent, kib = 0] = line.trim().split(/\s+/).map(Number);
      return { pid, parent, mb: (kib * 1024) / 1e6 };
    });
  const own = processes.find(({ pid }) => pid === root);
  if (!own) throw new Error(`ps does not list process ${root}`);
  const tree = [own];
  for (const { pid } of tree) tree.push(...processes.filter(({ parent }) => parent === pid));
  return { ownMb: own.mb, treeMb: tree.reduce((sum, { mb }) => sum + mb, 0), descendants: tree.length - 1 };
}
