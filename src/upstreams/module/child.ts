import type { ChildProcess, SpawnOptions, StdioOptions } from "node:child_process";
import type { Socket } from "node:net";

/** Who takes what a module's child prints, and the process group that it leads. */
export interface Keeper {
  print(chunk: Uint8Array): void;
  adopt(group: number): void;
}

/**
 * Has `start` run a module's child in a process group of its own, and off the gateway's stdin, stdout and stderr.
 * A child that the module detaches is meant to outlive it, and is not adopted.
 */
export function startKept<Options extends SpawnOptions>(
  options: Options,
  keeper: Keeper,
  start: (options: Options) => ChildProcess,
): ChildProcess {
  const wanted = descriptorsOf(options.stdio);
  const stdio = wanted.map((entry) => (entry === 0 ? "ignore" : isOurOutput(entry) ? "pipe" : entry));
  const isKept = !options.detached && process.platform !== "win32";
  const child = start({ ...options, stdio, detached: isKept || options.detached });
  if (isKept && child.pid) keeper.adopt(child.pid);
  for (const [place, entry] of wanted.entries()) {
    // Something left in the background may hold the pipe for ever.
    if (isOurOutput(entry)) (child.stdio?.[place] as Socket | null)?.on("data", keeper.print).unref?.();
  }
  return child;
}

/** `stdio` as a list, with a number for whatever stands for a descriptor. */
export function descriptorsOf(stdio: StdioOptions | undefined): Exclude<StdioOptions, string> {
  const list = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
  return list.map((entry, place) => {
    if (entry === "inherit") return place;
    if (typeof entry !== "object" || entry === null) return entry;
    // A thread's own streams have no `fd`.
    const own = ([process.stdin, process.stdout, process.stderr] as unknown[]).indexOf(entry);
    return own >= 0 ? own : ((entry as { fd?: number }).fd ?? entry);
  });
}

export function isOurOutput(entry: unknown): boolean {
  return entry === 1 || entry === 2;
}
