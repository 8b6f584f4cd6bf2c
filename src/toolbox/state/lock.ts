// oh-my-claudecode guards a state file with `<file>.mutation.lock`, with or without its SQLite table.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import type { ToolOrigin } from "../../tools/tool.ts";
import { withLock } from "../omc/lock.ts";
import type { Project } from "../omc/project.ts";

let processStart: string | undefined;

export function withStateLock<T>(file: string, { signal, origin }: Project, work: () => T): Promise<T> {
  processStart ??= startOfProcess(origin);
  const owner = { version: 1, processStart, createdAt: new Date().toISOString(), nonce: randomUUID() };
  return withLock(`${file}.mutation`, signal, work, owner);
}

/**
 * When this process started, in oh-my-claudecode's form. It takes a lock for abandoned if the time in it differs from
 * the one that it finds for the holder.
 */
function startOfProcess({ userHome, env }: ToolOrigin): string {
  const output = (program: string, ...args: string[]): string =>
    execFileSync(program, args, { cwd: userHome, env: { ...env, LC_ALL: "C" }, timeout: 3000, windowsHide: true })
      .toString()
      .trim();
  try {
    if (process.platform === "darwin") return `${Date.parse(output("ps", "-p", `${process.pid}`, "-o", "lstart="))}`;
    if (process.platform === "win32") {
      const ticks = `(Get-Process -Id ${process.pid}).StartTime.ToUniversalTime().Ticks`;
      return `ticks:${output("powershell", "-NoProfile", "-NonInteractive", "-Command", ticks)}`;
    }
    const stat = readFileSync("/proc/self/stat", "utf8");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19] ?? "unknown";
  } catch {
    // The lock still holds among our own processes.
    return "unknown";
  }
}
