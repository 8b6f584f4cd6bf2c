import { ConfigError } from "../../config/error.ts";
import type { UpstreamConfig } from "../../config/types.ts";

/** A command that fetches one npm package and runs it. */
export interface PackageCommand {
  runner: "npx" | "bunx" | "pnpm dlx";
  /** The runner as written, which may be a path. */
  program: string;
  name: string;
  /** The version, range or tag after the name, or "". */
  range: string;
  /** Set where `--package` names the package, and the next word one of its programs. */
  bin: string | undefined;
  registry: string | undefined;
  saysYes: boolean;
  /** The server's own. */
  args: string[];
}

/** The command is not one that a pin can stand in for. */
export class NotPinnableError extends ConfigError {}

/** Neither part can be taken for an option, a path, a URL or a Git repository. */
const SPEC = /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@([\w^~<>=*][\w.^~<>=*+| -]*))?$/;
const ARCHIVE = /\.(tgz|tar|tar\.gz)(@|$)/i;
const YES = /^(-y|--yes(=true)?)$/;
/** Options that change neither what is installed nor how it runs. */
const HARMLESS = /^(-q|-s|--quiet|--silent|--prefer-(on|off)line|--no-(update-notifier|fund|audit)|--loglevel=\w+)$/;
/** cmd.exe acts on these, so without it the server would get other arguments. */
const CMD_SYNTAX = /[%&|<>^]/;

/** Reads an `npx`, `bunx` or `pnpm dlx` command. Throws a NotPinnableError that says why it is none. */
export function packageCommandOf(upstream: UpstreamConfig): PackageCommand {
  const [program = "", ...words] = wordsOf(upstream);
  const runner = takeRunner(programName(program), words);
  const packages: string[] = [];
  let registry: string | undefined;
  let saysYes = false;
  while (words[0]?.startsWith("-")) {
    const word = words.shift() as string;
    if (word === "--") break;
    const [, option, inline] = /^(-p|--package|--registry)(?:=(.*))?$/s.exec(word) ?? [];
    if (option === "--registry") registry = inline ?? words.shift();
    else if (option) packages.push(inline ?? words.shift() ?? "");
    else if (YES.test(word)) saysYes = true;
    else if (!HARMLESS.test(word)) throw new NotPinnableError(`a pin cannot honour the option ${word.split("=")[0]}`);
  }
  if (packages.length > 1) throw new NotPinnableError("its command names several packages, and a pin has one version");
  const [first, ...args] = words;
  if (first === undefined) throw new NotPinnableError("its command names no program");
  const spec = packages[0] ?? first;
  const [, name, range = ""] = SPEC.exec(spec) ?? [];
  if (!name || ARCHIVE.test(spec)) throw new NotPinnableError("its package does not come from a registry");
  return { runner, program, name, range, bin: packages.length > 0 ? first : undefined, registry, saysYes, args };
}

/** The same, or undefined. */
export function asPackageCommand(upstream: UpstreamConfig): PackageCommand | undefined {
  try {
    return packageCommandOf(upstream);
  } catch (error) {
    if (error instanceof NotPinnableError) return undefined;
    throw error;
  }
}

/** Without its folder or a Windows extension. */
export function programName(path: string): string {
  return path.replace(/^.*[\\/]|\.(cmd|exe)$/gi, "").toLowerCase();
}

function wordsOf(upstream: UpstreamConfig): string[] {
  if (!("command" in upstream)) return [];
  const { command, args = [] } = upstream;
  const at = programName(command) === "cmd" ? args.findIndex((word) => !/^\/[dsq]$/i.test(word)) : -1;
  if (args[at]?.toLowerCase() !== "/c") return [command, ...args];
  const words = args.slice(at + 1);
  if (words.some((word) => CMD_SYNTAX.test(word))) throw new NotPinnableError("its command uses the syntax of cmd.exe");
  return words;
}

function takeRunner(program: string, words: string[]): PackageCommand["runner"] {
  if (program === "npx" || program === "bunx") return program;
  if (program === "pnpx") return "pnpm dlx";
  // pnpm takes options before its subcommand too.
  const at = words.findIndex((word, index) => !word.startsWith("-") && words[index - 1] !== "--package");
  const subcommand = `${program} ${words[at]}`;
  if (subcommand !== "pnpm dlx" && subcommand !== "bun x")
    throw new NotPinnableError("only an npx, bunx or pnpm dlx command can have a pin");
  words.splice(at, 1);
  return subcommand === "bun x" ? "bunx" : subcommand;
}
