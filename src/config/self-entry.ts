import { existsSync, realpathSync } from "node:fs";
import { caseless } from "./caseless.ts";
import { ConfigError } from "./error.ts";
import { absolutePath, makeOrigin, type Origin } from "./origin.ts";
import { findConfig } from "./paths.ts";
import type { ServerConfig, StdioConfig, UpstreamConfig } from "./types.ts";
import { expandUpstream } from "./variables.ts";

const MENTION = /mcp-facade|facade\.(cjs|ts)|\$\{[^}]*facade/i;
const BIN = /(^|[\\/])mcp-facade(\.cmd|\.exe|\.git|@[^\\/]*)?(#.*)?$/i;
const SCRIPT = /(^|[\\/])(facade\.cjs|src[\\/]facade\.ts)$/;
const LAUNCHER = /^[-/][^/]*$|^(run|x|exec|dlx)$|(^|[\\/])(node|bunx?|np[mx]|pnp[mx]|yarn|tsx|cmd|env)(\.\w+)?$/i;

/** Whether an entry starts this gateway on the config `file`, and so would start itself without end. */
export function isThisGateway(server: ServerConfig, file: string, origin: Origin): boolean {
  const written = server.upstream;
  if (!("command" in written && mayBeGateway(written))) return false;

  const { command, args = [], cwd = origin.cwd, env } = expandedIfPossible(server, written, origin);
  if (!startsGateway([command, ...args])) return false;

  const child = makeOrigin({ ...origin, env: caseless({ ...origin.env, ...env }) });
  const named = takeOption(args, "--config").value ?? child.env.MCP_FACADE_CONFIG;
  // A host resolves a relative path from its own working directory, often the folder of its file.
  const candidates = named
    ? [cwd, server.baseDir].map((folder) => absolutePath(named, { ...origin, cwd: folder }))
    : [findConfig(undefined, child)];
  return candidates.some((path) => path && existsSync(path) && realpathSync.native(path) === realpathSync.native(file));
}

/** Whether an entry starts a gateway, or could with some value of its variables. */
export function mayBeGateway(upstream: UpstreamConfig): boolean {
  if (!("command" in upstream)) return false;
  const words = [upstream.command, ...(upstream.args ?? [])];
  const line = words.join(" ");
  return MENTION.test(line) && (line.includes("$") || startsGateway(words));
}

/** Only the program counts: another server may be given a folder named mcp-facade. */
export function startsGateway(words: string[]): boolean {
  const program = words.find((word) => BIN.test(word) || !LAUNCHER.test(word)) ?? "";
  return BIN.test(program) || words.some((word) => SCRIPT.test(word));
}

function expandedIfPossible(server: ServerConfig, written: StdioConfig, origin: Origin): StdioConfig {
  try {
    return expandUpstream(server, origin).upstream as StdioConfig;
  } catch (error) {
    // A missing variable is reported if the server is ever started.
    if (error instanceof ConfigError) return written;
    throw error;
  }
}

/** The value of `--name VALUE` or `--name=VALUE`, and the words without that option. */
export function takeOption(words: string[], option: string): { value: string | undefined; rest: string[] } {
  const at = words.findLastIndex((word) => word === option || word.startsWith(`${option}=`));
  if (at < 0) return { value: undefined, rest: words };
  if (words[at] === option) return { value: words[at + 1], rest: words.toSpliced(at, 2) };
  return { value: words[at]?.slice(option.length + 1), rest: words.toSpliced(at, 1) };
}
