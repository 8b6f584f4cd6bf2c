import { type IOType, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Duplex, Readable, Writable } from "node:stream";
import { settlesWithin, sleep } from "../../time/wait.ts";
import type { Started, StartOptions } from "./started.ts";
import { guardGroup } from "./watchdog.ts";

/** A child and all that it starts. None of them outlives the gateway, however that ends. */
export interface ProcessTree {
  readonly pid: number;
  /** Where the child reads its input: stdin, or the first of its extra pipes. */
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly extraPipes: readonly Duplex[];
  /** Resolves, once its output has been read, to "exited with code 1" or "was killed by SIGKILL". */
  readonly ended: Promise<string>;
  /** Ends its input, waits `graceMs` for it to exit, then sends SIGTERM, then SIGKILL. Windows has only the last. */
  stop(graceMs?: number): Promise<void>;
  /** Lets this process end while the tree runs: once nothing else is left to do, the tree is stopped. */
  unref(): void;
}

export interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** How many pipes it gets from descriptor 3 on. With any, its real stdin is empty. */
  extraPipes?: number;
  /** How long `stop` waits by default before it sends a signal. */
  exitGraceMs?: number;
  /** The command is a line for `/bin/sh`, or for `cmd.exe` on Windows. */
  shell?: boolean;
  /** Called as soon as the child has exited, which is before `stop` or `ended` resolve. */
  exited?: (() => void) | undefined;
}

const WINDOWS: boolean = process.platform === "win32";
const EXIT_GRACE_MS = 1000;
const TERM_GRACE_MS = 1000;
/** A grandchild can hold the pipes open for ever, so they get only this long after the exit. */
const DRAIN_MS = 100;
const POLL_MS = 20;

/** The `stop` of each running tree that doesn't keep this process alive. */
const unreferenced = new Set<() => Promise<void>>();

/** Starts a program. Rejects with a plain cause if it cannot be started. */
export async function startProcess(command: string, args: string[], options: ProcessOptions): Promise<ProcessTree> {
  const { cwd, env, extraPipes: extraCount = 0, exitGraceMs = EXIT_GRACE_MS, shell = false } = options;
  const stdio: IOType[] = [extraCount > 0 ? "ignore" : "pipe", ...Array(2 + extraCount).fill("pipe")];
  const start = WINDOWS ? (await import("./windows/start.ts")).startOnWindows : startGroup;
  const started = start(command, args, { cwd, env, stdio, shell });
  if (!started) throw new Error(describeSpawnError({ code: "ENOENT", message: "" }, command, cwd));
  const { child, kill } = started;
  const failure = new Promise<NodeJS.ErrnoException>((resolve) => child.on("error", resolve));
  const { pid } = child;
  if (pid === undefined) throw new Error(describeSpawnError(await failure, command, cwd));
  const [realStdin, stdout, stderr, ...extraPipes] = child.stdio as unknown as [Duplex, Duplex, Duplex, ...Duplex[]];
  const stdin = extraPipes[0] ?? realStdin;
  const pipes = [stdin, stdout, stderr, ...extraPipes.slice(1)];
  // The caller deals with a broken pipe. An error with no listener would crash the gateway.
  for (const pipe of pipes) pipe.on("error", () => {});

  const exited = new Promise<string>((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
  });
  void exited.then(options.exited);
  const drained = new Promise((resolve) => child.on("close", resolve));
  let stopping: Promise<void> | undefined;
  // Bun's pipes may lack `ref` and `unref`.
  const handles = [child, ...pipes] as Partial<Pick<Socket, "ref" | "unref">>[];
  const stop = (graceMs: number = exitGraceMs): Promise<void> => {
    if (unreferenced.delete(stop)) for (const handle of handles) handle.ref?.();
    if (!stopping) stdin.end();
    stopping ??= settlesWithin(exited, graceMs).then(kill);
    return stopping;
  };
  const ended = exited.then(async (how) => {
    while (!(await settlesWithin(drained, DRAIN_MS)) && pipes.some((pipe) => pipe !== stdin && pipe.isPaused()));
    // Its descendants may still be running.
    void stop().then(() => {
      for (const pipe of pipes) pipe.destroy();
    });
    return how;
  });
  const unref = (): void => {
    if (stopping) return;
    for (const handle of handles) handle.unref?.();
    unreferenced.add(stop);
    process.off("beforeExit", stopUnreferenced).on("beforeExit", stopUnreferenced);
  };
  return { pid, stdin, stdout, stderr, extraPipes, ended, stop, unref };
}

/** The watchdog would end them too, but with no time to flush their files. */
function stopUnreferenced(): void {
  for (const stop of unreferenced) void stop();
}

function startGroup(command: string, args: string[], options: StartOptions): Started {
  // Detached, the child leads a process group, which is the only way to signal its descendants too.
  const child = spawn(command, args, { ...options, detached: true });
  const { pid } = child;
  const release = pid === undefined ? undefined : guardGroup(pid, options.env.PATH);
  return { child, kill: () => killGroup(pid as number).then(release) };
}

async function killGroup(pid: number): Promise<void> {
  if (!signalGroup(pid, "SIGTERM")) return;
  for (let waited = 0; waited < TERM_GRACE_MS; waited += POLL_MS) {
    await sleep(POLL_MS);
    if (!signalGroup(pid, 0)) return;
  }
  signalGroup(pid, "SIGKILL");
}

/** Returns false if the group has no process left. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

function describeSpawnError(
  error: Pick<NodeJS.ErrnoException, "code" | "message">,
  command: string,
  cwd: string,
): string {
  if (!existsSync(cwd)) return `the working directory ${cwd} does not exist`;
  if (error.code === "ENOENT")
    return `the command "${command}" was not found (ENOENT). Install it, or give its full path`;
  if (error.code === "EACCES") return `the command "${command}" is not executable (EACCES)`;
  return error.message;
}
