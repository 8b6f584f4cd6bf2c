import { delimiter, dirname, isAbsolute } from "node:path";
import which from "which";
import { isInSafeBase } from "../config/environment.ts";
import { FORWARDED, FORWARDED_PREFIX } from "../config/forwarded.ts";
import type { JsonNode } from "../config/jsonc.ts";
import { DEFAULT_SETTINGS } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import { installedFile } from "../config/paths.ts";
import { splitNames } from "../config/select.ts";
import { isThisGateway, takeOption } from "../config/self-entry.ts";
import type { ServerConfig, StdioConfig } from "../config/types.ts";
import type { Values } from "./files/document.ts";
import type { Host } from "./hosts.ts";
import type { OwnConfig } from "./own-config.ts";
import { asValues } from "./shapes.ts";
import { isSameFile } from "./sources.ts";
import { CannotMoveError } from "./template.ts";
import { commonForm, type Translation } from "./translate.ts";

/** Folders that npm and fnm put on the PATH of one command or shell. */
const TEMPORARY_FOLDER = /node_modules[\\/]\.bin|node-gyp-bin|fnm_multishells/;

/** A host's entry that starts the gateway. It throws if the host would expand a part of a path in it. */
export function newGatewayEntry(host: Host, configFile: string, origin: Origin): Values {
  const script = installedFile("facade.ts");
  const command = runtimePath(origin);
  const home = origin.env.MCP_FACADE_HOME ? origin.home : undefined;
  const path = searchPath(origin);
  if ([command, script, configFile, home, path].some((text) => text?.match(host.variables))) {
    throw new CannotMoveError(`a path of the gateway holds what ${host.title} would take for a variable`);
  }
  // On Windows every program gets the user's PATH.
  const PATH = process.platform === "win32" ? undefined : host.keepsPath ? `\${PATH}${delimiter}${path}` : path;
  const entry = { command, args: [script, "--config", configFile], env: { PATH, MCP_FACADE_HOME: home } };
  return host.fromCommon?.(entry) ?? entry;
}

/** Adds the variables and the time-out that these servers need to the gateway's entry. */
export function withRequirements(entry: Values, host: Host, servers: Translation[]): Values {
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
    const longestMs = Math.max(DEFAULT_SETTINGS.callTimeoutMs, ...waits);
    needs[key] = Math.max(Math.ceil(longestMs / unitMs), Number(entry[key] ?? 0));
  }
  return { ...entry, ...needs };
}

/** The names after `--only`. */
export function onlyOf(entry: Values): string[] | undefined {
  return splitNames(splitOnly(entry).value);
}

export function withOnly(entry: Values, names: string[]): Values {
  const { key, rest } = splitOnly(entry);
  return { ...entry, [key]: [...rest, "--only", [...new Set(names)].join(",")] };
}

type GatewayKind = "ours" | "other" | undefined;

/** Whether an entry starts mcp-facade, and if so, whether as a gateway on this config. */
export function gatewayKind(node: JsonNode, host: Host, config: OwnConfig, origin: Origin): GatewayKind {
  const { command, args, env } = commonForm(node, host);
  if (typeof command !== "string") return undefined;
  const words = Array.isArray(args) ? args.map(String) : [];
  const runsOn = (file: string, more: string[]): boolean => {
    const upstream = { command, args: [...words, ...more], env: asValues(env) } as StdioConfig;
    return isThisGateway({ upstream, baseDir: dirname(node.file) } as ServerConfig, file, origin);
  };
  // With --config set to the file that is compared, this tests only whether the program is mcp-facade.
  if (!runsOn(node.file, ["--config", node.file])) return undefined;
  if (words.some((word) => /^--server($|=)/.test(word))) return "other";
  if (config.exists) return runsOn(config.file, []) ? "ours" : "other";
  const namesConfig = words.some((word) => word.startsWith("--config")) || asValues(env).MCP_FACADE_CONFIG;
  return !namesConfig && dirname(config.file) === origin.home ? "ours" : "other";
}

/** The members of the entry that have the host pass these variables on, for the servers that name them. */
function forwarding(entry: Values, { reference, withholdsSecrets }: Host, variables: string[]): Values {
  if (reference === "env_vars") {
    const passed = (entry.env_vars as unknown[]) ?? [];
    const added = variables.filter((name) => !passed.includes(name));
    const marked = [asValues(entry.env)[FORWARDED] ?? [], added.filter((name) => !isInSafeBase(name))].flat().join(",");
    return { env_vars: [...passed, ...added], env: { ...asValues(entry.env), [FORWARDED]: marked || undefined } };
  }
  if (!reference) return {};
  const key = Array.isArray(entry.command) ? "environment" : "env";
  const prefix = withholdsSecrets ? FORWARDED_PREFIX : "";
  const references = variables.map((name) => [prefix + name, reference(name)]);
  return { [key]: { ...Object.fromEntries(references), ...asValues(entry[key]) } };
}

function splitOnly(entry: Values): { key: string; rest: string[]; value: string | undefined } {
  const key = Array.isArray(entry.command) ? "command" : "args";
  return { key, ...takeOption(Array.isArray(entry[key]) ? entry[key].map(String) : [], "--only") };
}

/** Prefers a link on the PATH, such as Homebrew's, since an upgrade keeps the link and removes its target. */
function runtimePath({ env }: Origin): string {
  const search = { path: env.PATH ?? "", pathExt: env.PATHEXT, all: true, nothrow: true } as const;
  const found = which.sync(process.versions.bun ? "bun" : "node", search) ?? [];
  const isPermanent = (path: string): boolean => isAbsolute(path) && !TEMPORARY_FOLDER.test(path);
  return found.find((path) => isPermanent(path) && isSameFile(path, process.execPath)) ?? process.execPath;
}

/** This shell's PATH, under which the servers are tried. */
function searchPath({ env }: Origin): string {
  const folders = (env.PATH ?? "")
    .split(delimiter)
    .map((folder) => (/fnm_multishells/.test(folder) ? dirname(process.execPath) : folder));
  const permanent = folders.filter((folder) => isAbsolute(folder) && !TEMPORARY_FOLDER.test(folder));
  return [...new Set([...permanent, dirname(process.execPath)])].join(delimiter);
}
