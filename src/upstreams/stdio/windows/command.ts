import { closeSync, lstatSync, openSync, readSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import crossSpawn from "cross-spawn";
import { caseless } from "../../../config/caseless.ts";
import type { Environment } from "../../../config/origin.ts";

export interface CommandLine {
  file: string;
  args: string[];
  /** The arguments are already quoted, for cmd.exe. */
  isQuoted: boolean;
}

interface Place {
  cwd: string;
  env: Environment;
}

const EXTENSIONS: string[] = [".com", ".exe", ".bat", ".cmd"];
const SHEBANG = /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]+)?)?(\S+)(.*)/;

/** What Windows has to start for a program, a batch file or a script with a `#!` line. Undefined if it is not found. */
export function commandLine(command: string, args: string[], place: Place): CommandLine | undefined {
  const file = findCommand(command, place);
  if (!file) return undefined;
  if (/\.(com|exe)$/i.test(file)) return { file, args, isQuoted: false };
  const [, interpreter, options = ""] = SHEBANG.exec(startOf(file)) ?? [];
  if (interpreter) return commandLine(basename(interpreter), [...(options.match(/\S+/g) ?? []), file, ...args], place);
  // Only its quoting is used, since its own search would start in the working folder.
  const { _parse: quote } = crossSpawn as unknown as { _parse(file: string, args: string[]): { args: string[] } };
  return { file: systemProgram("cmd.exe", place.env), args: quote(file, args).args, isQuoted: true };
}

/** cmd.exe with a line that is in its own syntax. */
export function shellLine(line: string, env: Environment): CommandLine {
  return { file: systemProgram("cmd.exe", env), args: ["/d", "/s", "/c", `"${line}"`], isQuoted: true };
}

export function systemProgram(name: string, env: Environment): string {
  return join(caseless(env).SystemRoot || "C:\\Windows", "System32", name);
}

/** Windows itself would look in the working folder first, where a cloned repository can have an `npx.cmd`. */
function findCommand(written: string, { cwd, env }: Place): string | undefined {
  const command = written.replaceAll('"', "");
  const hasExtension = EXTENSIONS.some((extension) => command.toLowerCase().endsWith(extension));
  const names = hasExtension ? [command] : EXTENSIONS.map((extension) => command + extension);
  if (/[\\/]/.test(command)) return [...names, command].map((name) => resolve(cwd, name)).find(isFile);
  const folders = [...(caseless(env).PATH ?? "").replaceAll('"', "").split(delimiter), systemProgram("", env)];
  return folders
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(isFile);
}

/** A program from the Microsoft Store is a link that cannot be followed. */
function isFile(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
  } catch {
    return false;
  }
}

function startOf(file: string): string {
  const start = Buffer.alloc(256);
  const descriptor = openSync(file, "r");
  try {
    return start.toString("utf8", 0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}
