import { delimiter, dirname, isAbsolute, join } from "node:path";
import which from "which";
import { isInSafeBase } from "../config/environment.ts";
import { FORWARDED, FORWARDED_PREFIX } from "../config/forwarded.ts";
import type { JsonNode } from "../config/jsonc.ts";
import { DEFAULT_SETTINGS } from "../config/load.ts";
import { facadeHome, packageRoot } from "../config/paths.ts";
import { isThisGateway } from "../config/self-entry.ts";
import type { ServerConfig, StdioConfig } from "../config/types.ts";
import type { Values } from "./files/document.ts";
import type { Host } from "./hosts.ts";
import type { OwnConfig } from "./own-config.ts";
import { table } from "./shapes.ts";
import { isSameFile } from "./sources.ts";
import { Immovable } from "./template.ts";
import { commonForm, type Translation } from "./translate.ts";

/** Folders that npm and fnm put on the PATH of one command or shell. */
const PASSING = /node_modules[\\/]\.bin|node-gyp-bin|fnm_multishells/;

/** A host's entry that starts the gateway. It throws an Immovable where the host would misread one. */
export function newGatewayEntry(host: Host, configFile: string): Values {
  const script = join(
    packageRoot(),
    process.versions.bun && import.meta.url.endsWith(".ts") ? "src/facade.ts" : "dist/facade.cjs",
  );
  const command = runtime();
  const home = process.env.MCP_FACADE_HOME ? facadeHome() : undefined;
  const path = searchPath();
  if ([command, script, configFile, home, path].some((text) => text?.match(host.variables))) {
    throw new Immovable(`a path of the gateway holds what ${host.title} would take for a variable`);
  }
  // On Windows every program gets the user's PATH.
  const PATH = process.platform === "win32" ? undefined : host.keepsPath ? `\${PATH}${delimiter}${path}` : path;
  const entry = { command, args: [script, "--config", configFile], env: { PATH, MCP_FACADE_HOME: home } };
  return host.fromCommon?.(entry) ?? entry;
}

/** The entry with the variables and the time that these servers need. */
export function withNeeds(entry: Values, host: Host, servers: Translation[]): Values {
  const { timeout } = host;
  const variables = servers.flatMap((server) => server.variables).filter((name) => name !== "PATH");
  const needs = variables.length > 0 ? forwarding(entry, host, [...new Set(variables)]) : {};
  const timed = servers.map((server) => server.entry).filter((each) => each.callTimeoutMs ?? each.startTimeoutMs);
  if (timeout && timed.length > 0) {
    // The first call to a server also waits for it to start.
    const waits = timed.map(
      (each) => (each.callTimeoutMs ?? 0) + (each.startTimeoutMs ?? DEFAULT_SETTINGS.startTimeoutMs),
    );
    const [key, unitMs] = timeout;
    needs[key] = Math.max(
      Math.ceil(Math.max(DEFAULT_SETTINGS.callTimeoutMs, ...waits) / unitMs),
      Number(entry[key] ?? 0),
    );
  }
  return { ...entry, ...needs };
}

/** The names after `--only`. */
export function onlyOf(entry: Values): string[] | undefined {
  const { names } = splitOnly(entry);
  return names
    ?.split(",")
    .map((name) => name.trim())
    .filter(Boolean);
}

export function withOnly(entry: Values, names: string[]): Values {
  const { key, rest } = splitOnly(entry);
  return { ...entry, [key]: [...rest, "--only", [...new Set(names)].join(",")] };
}

/** Whether an entry starts mcp-facade, and if so, whether as a gateway on this config. */
export function gatewayKind(node: JsonNode, host: Host, config: OwnConfig): "ours" | "other" | undefined {
  const { command, args, env } = commonForm(node, host);
  if (typeof command !== "string") return undefined;
  const words = Array.isArray(args) ? args.map(String) : [];
  const runsOn = (file: string, more: string[]): boolean => {
    const upstream = { command, args: [...words, ...more], env: table(env) } as StdioConfig;
    return isThisGateway({ upstream, baseDir: dirname(node.file) } as ServerConfig, file);
  };
  // Any file that is there will do to ask about the program alone.
  if (!runsOn(node.file, ["--config", node.file])) return undefined;
  if (words.some((word) => /^--server($|=)/.test(word))) return "other";
  if (config.exists) return runsOn(config.file, []) ? "ours" : "other";
  const namesConfig = words.some((word) => word.startsWith("--config")) || table(env).MCP_FACADE_CONFIG;
  return !namesConfig && isInHome(config.file) ? "ours" : "other";
}

/** The members of the entry that have the host pass these variables on, for the servers that name them. */
function forwarding(entry: Values, { reference, withholdsSecrets }: Host, variables: string[]): Values {
  if (reference === "env_vars") {
    const passed = (entry.env_vars as unknown[]) ?? [];
    const added = variables.filter((name) => !passed.includes(name));
    const marked = [table(entry.env)[FORWARDED] ?? [], added.filter((name) => !isInSafeBase(name))].flat().join(",");
    return { env_vars: [...passed, ...added], env: { ...table(entry.env), [FORWARDED]: marked || undefined } };
  }
  if (!reference) return {};
  const key = Array.isArray(entry.command) ? "environment" : "env";
  const prefix = withholdsSecrets ? FORWARDED_PREFIX : "";
  const references = variables.map((name) => [prefix + name, reference(name)]);
  return { [key]: { ...Object.fromEntries(references), ...table(entry[key]) } };
}

function isInHome(file: string): boolean {
  return dirname(file) === facadeHome();
}

function splitOnly(entry: Values): { key: string; rest: string[]; names: string | undefined } {
  const key = Array.isArray(entry.command) ? "command" : "args";
  const words = Array.isArray(entry[key]) ? entry[key].map(String) : [];
  const at = words.findIndex((word) => /^--only($|=)/.test(word));
  if (at < 0) return { key, rest: words, names: undefined };
  if (words[at] === "--only") return { key, rest: words.toSpliced(at, 2), names: words[at + 1] };
  return { key, rest: words.toSpliced(at, 1), names: words[at]?.slice("--only=".length) };
}

/** A link on the PATH, such as Homebrew's, outlives the upgrade that removes the file behind it. */
function runtime(): string {
  const found = which.sync(process.versions.bun ? "bun" : "node", { all: true, nothrow: true }) ?? [];
  const isLasting = (path: string): boolean => isAbsolute(path) && !PASSING.test(path);
  return found.find((path) => isLasting(path) && isSameFile(path, process.execPath)) ?? process.execPath;
}

/** This shell's PATH, under which the servers are tried. */
function searchPath(): string {
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => (/fnm_multishells/.test(folder) ? dirname(process.execPath) : folder));
  const lasting = folders.filter((folder) => isAbsolute(folder) && !PASSING.test(folder));
  return [...new Set([...lasting, dirname(process.execPath)])].join(delimiter);
}
