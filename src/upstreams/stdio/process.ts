import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { settlesWithin, sleep } from "../../time/wait.ts";
import { isCongested } from "../../wire/backpressure.ts";
import { guardGroup } from "./watchdog.ts";

/** A child and all that it starts. None of them outlives the gateway, however that ends. */
export interface ProcessTree {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves, once its output has been read, to "exited with code 1" or "was killed by SIGKILL". */
  readonly ended: Promise<string>;
  /** Ends stdin, then sends SIGTERM, then SIGKILL. */
  stop(): Promise<void>;
  /** Lets this process end while the tree runs: once nothing else is left to do, the tree is stopped. */
  unref(): void;
}

export interface ProcessOptions {
  cwd?: string | undefined;
  env: NodeJS.ProcessEnv;
}

const WINDOWS: boolean = process.platform === "win32";
const EOF_GRACE_MS = 1000;
const TERM_GRACE_MS = 1000;
/** A grandchild can hold the pipes open for ever, so they get only this long after the exit. */
const DRAIN_MS = 100;
const POLL_MS = 20;

/** The `stop` of each running tree that doesn't keep this process alive. */
const unreferenced = new Set<() => Promise<void>>();

/** Starts a program without a shell. Rejects with a plain cause if it cannot be started. */
export async function startProcess(command: string, args: string[], options: ProcessOptions): Promise<ProcessTree> {
  // Only cross-spawn finds and quotes for `.cmd` shims; elsewhere it would just cost load time.
  const start = WINDOWS ? ((await import("cross-spawn")).default as typeof spawn) : spawn;
  // Detached, the child leads a process group, which is the one handle on its descendants.
  const child = start(command, args, { ...options, stdio: "pipe", detached: !WINDOWS, windowsHide: true });
  const failure = new Promise<NodeJS.ErrnoException>((resolve) => child.on("error", resolve));
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined) throw new Error(explain(await failure, command, options.cwd));
  // Broken pipes are the reader's to notice; unheard, they would take the gateway down.
  for (const pipe of [stdin, stdout, stderr]) pipe.on("error", () => {});

  const release = WINDOWS ? undefined : guardGroup(pid);
  const exited = new Promise<string>((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
    // On Windows a missing command shows only once the shell has run.
    failure.then((error) => resolve(`did not run: ${explain(error, command, options.cwd)}`));
  });
  const drained = new Promise((resolve) => child.on("close", resolve));
  let stopping: Promise<void> | undefined;
  // Bun's pipes are plain streams.
  const handles = [child, stdin, stdout, stderr] as Partial<Pick<Socket, "ref" | "unref">>[];
  const stop = (): Promise<void> => {
    if (unreferenced.delete(stop)) for (const handle of handles) handle.ref?.();
    stopping ??= (WINDOWS ? stopWindowsTree(child, exited) : stopGroup(child, pid, exited)).then(release);
    return stopping;
  };
  const ended = exited.then(async (how) => {
    while (!(await settlesWithin(drained, DRAIN_MS)) && isCongested());
    // What it leaves behind goes with it.
    void stop().then(() => {
      stdout.destroy();
      stderr.destroy();
    });
    return how;
  });
  const unref = (): void => {
    if (stopping) return;
    for (const handle of handles) handle.unref?.();
    unreferenced.add(stop);
    process.off("beforeExit", stopUnreferenced).on("beforeExit", stopUnreferenced);
  };
  return { pid, stdin, stdout, stderr, ended, stop, unref };
}

/** The watchdog would end them too, but with no time to flush their files. */
function stopUnreferenced(): void {
  for (const stop of unreferenced) void stop();
}

async function stopGroup(child: ChildProcessWithoutNullStreams, pid: number, exited: Promise<string>): Promise<void> {
  child.stdin.end();
  await settlesWithin(exited, EOF_GRACE_MS);
  if (!signalGroup(pid, "SIGTERM")) return;
  for (let waited = 0; waited < TERM_GRACE_MS; waited += POLL_MS) {
    await sleep(POLL_MS);
    if (!signalGroup(pid, 0)) return;
  }
  signalGroup(pid, "SIGKILL");
}

/** Says whether the group had anyone in it to signal. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

async function stopWindowsTree(child: ChildProcessWithoutNullStreams, exited: Promise<string>): Promise<void> {
  child.stdin.end();
  // Once the child is gone its id may be someone else's.
  if (await settlesWithin(exited, EOF_GRACE_MS)) return;
  await new Promise((resolve) =>
    execFile("taskkill", ["/pid", `${child.pid}`, "/t", "/f"], { windowsHide: true }, resolve),
  );
}

function explain(error: NodeJS.ErrnoException, command: string, cwd: string | undefined): string {
  if (cwd !== undefined && !existsSync(cwd)) return `the working directory ${cwd} does not exist`;
  if (error.code === "ENOENT")
    return `the command "${command}" was not found (ENOENT). Install it, or give its full path`;
  if (error.code === "EACCES") return `the command "${command}" is not executable (EACCES)`;
  return error.message;
}
