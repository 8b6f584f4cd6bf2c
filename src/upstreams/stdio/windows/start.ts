import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import { settlesWithin } from "../../../time/wait.ts";
import type { Started, StartOptions } from "../started.ts";
import { commandLine, shellLine, systemProgram } from "./command.ts";
import { guardTree } from "./job.ts";

const EXIT_MS = 1000;

/** Undefined if the command is not found. */
export function startOnWindows(
  command: string,
  args: string[],
  { cwd, env, stdio, shell }: StartOptions,
): Started | undefined {
  const line = shell ? shellLine(command, env) : commandLine(command, args, { cwd, env });
  if (!line) return undefined;
  const child = spawn(line.file, line.args, {
    cwd,
    // A shim that runs `node`, or a `cmd /c npx`, must not find it in the project either.
    env: { ...env, NoDefaultCurrentDirectoryInExePath: "1" },
    stdio,
    windowsHide: true,
    windowsVerbatimArguments: line.isQuoted,
  });
  const endJob = child.pid === undefined ? undefined : guardTree(child.pid);
  const exited = new Promise((resolve) => child.on("exit", resolve));
  const kill = async (): Promise<void> => {
    if (endJob) endJob();
    // Once the child is gone, another process may have its id.
    else if (child.exitCode === null && child.signalCode === null) {
      const tree = ["/pid", `${child.pid}`, "/t", "/f"];
      await promisify(execFile)(systemProgram("taskkill.exe", env), tree, { env, windowsHide: true }).catch(() =>
        child.kill(),
      );
    }
    // Its files cannot be deleted before it has gone.
    await settlesWithin(exited, EXIT_MS);
  };
  return { child, kill };
}
