import childProcess, { type ChildProcess, type SpawnOptions, type SpawnSyncOptions } from "node:child_process";
import { fileURLToPath } from "node:url";
import { descriptorsOf, type Keeper, startKept } from "./child.ts";
import type { Command, Outcome } from "./messages.ts";

type Result = childProcess.SpawnSyncReturns<string | Buffer | null>;

const DEFAULT_MAX_BUFFER: number = 2 ** 20;

/**
 * Puts every child that this thread starts in the care of `keeper`.
 * Node's own `spawnSync` can't be interrupted, even by the process's exit, and tells its child's id only afterwards.
 * So the blocking functions hand their program to `run`.
 */
export function keepChildren(keeper: Keeper, run: (command: Command) => Outcome): void {
  // `spawn`, `exec`, `execFile` and `fork` all end here.
  const prototype = childProcess.ChildProcess.prototype as unknown as { spawn(options: SpawnOptions): void };
  const { spawn } = prototype;
  prototype.spawn = function (this: ChildProcess, options): void {
    startKept(options, keeper, (kept) => {
      spawn.call(this, kept);
      return this;
    });
  };

  const spawnSync = (file: string, ...rest: unknown[]): Result => {
    const options = optionsIn(rest);
    return resultOf(run(commandOf(file, rest.find(Array.isArray) ?? [], options)), options.encoding);
  };
  const execFileSync = (file: string, ...rest: unknown[]): Result["stdout"] => {
    const result = spawnSync(file, ...rest);
    const { stdout, stderr, error, status } = result;
    if (stderr && !optionsIn(rest).stdio) process.stderr.write(stderr);
    if (!error && status === 0) return stdout;
    const line = [file, ...(rest.find(Array.isArray) ?? [])].join(" ");
    throw Object.assign(error ?? new Error(`Command failed: ${line}${stderr?.length ? `\n${stderr}` : ""}`), result);
  };
  const execSync = (line: string, options?: SpawnSyncOptions): Result["stdout"] =>
    execFileSync(line, { ...options, shell: options?.shell || true });
  Object.assign(childProcess, { spawnSync, execFileSync, execSync });
}

function optionsIn(rest: unknown[]): SpawnSyncOptions {
  return rest.find((each) => each && !Array.isArray(each)) ?? {};
}

/** Holds only what can be sent to another thread. */
function commandOf(file: string, args: unknown[], given: SpawnSyncOptions): Command {
  const { cwd, env, input, maxBuffer } = given;
  const stdio = descriptorsOf(given.stdio);
  if (input) stdio[0] = "pipe";
  const options = {
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== Object(value))),
    cwd: cwd instanceof URL ? fileURLToPath(cwd) : cwd,
    env: { ...(env ?? process.env) },
    maxBuffer: maxBuffer ?? DEFAULT_MAX_BUFFER,
    stdio,
    input,
  };
  return { file, args: args.map(String), options };
}

function resultOf({ output: bytes, error, ...rest }: Outcome, encoding: SpawnSyncOptions["encoding"]): Result {
  const output = bytes.map((each) => {
    const buffer = each && Buffer.from(each);
    return buffer && encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer;
  });
  const [, stdout = null, stderr = null] = output;
  return { ...rest, output, stdout, stderr, ...(error && { error: Object.assign(new Error(error.message), error) }) };
}
