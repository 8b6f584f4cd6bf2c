import { delimiter, dirname, extname } from "node:path";
import { secretsInText } from "../config/credentials.ts";
import { givesAccess, isInSafeBase } from "../config/environment.ts";
import { FORWARDED, FORWARDED_PREFIX } from "../config/forwarded.ts";
import type { JsonNode } from "../config/jsonc.ts";
import { DEFAULT_SETTINGS } from "../config/load.ts";
import type { Environment, Origin } from "../config/origin.ts";
import { installedFile } from "../config/paths.ts";
import { isThisGateway } from "../config/self-entry.ts";
import type { ServerConfig, StdioConfig } from "../config/types.ts";
import { asValues } from "./entry-forms.ts";
import type { Values } from "./files/document.ts";
import type { Host } from "./hosts.ts";
import type { OwnConfig } from "./own-config.ts";
import { runtimePath, searchPath } from "./runtime-path.ts";
import { isSameFile } from "./sources.ts";
import { CannotMoveError } from "./template.ts";
import { commonForm, type Translation } from "./translate.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const NETWORK_VARIABLE = /^((HTTPS?|ALL|NO)_PROXY|NODE_(EXTRA_CA_CERTS|USE_SYSTEM_CA)|SSL_CERT_(FILE|DIR))$/i;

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
export function withRequirements(entry: Values, host: Host, servers: Translation[], { env }: Origin): Values {
  // The host reached these servers itself, with the proxy and the certificates of its own environment.
  const isRemote = !host.passesEnvironment && servers.some((server) => "url" in server.entry.upstream);
  const network = Object.keys(env).filter((name) => isRemote && NETWORK_VARIABLE.test(name));
  const variables = [...servers.flatMap((server) => server.variables), ...network].filter((name) => name !== "PATH");
  const needs = variables.length > 0 ? forwarding(entry, host, [...new Set(variables)], env) : {};
  const [key, unitMs = 1, defaultMs = 0] = host.timeout ?? [];
  const timed = servers.map((server) => server.entry).filter((each) => each.callTimeoutMs ?? each.startTimeoutMs);
  if (key && entry[key] !== 0 && (timed.length > 0 || defaultMs < DEFAULT_SETTINGS.startTimeoutMs)) {
    // The first call to a server also waits for it to start.
    const waits = timed.map(
      (each) => (each.callTimeoutMs ?? 0) + (each.startTimeoutMs ?? DEFAULT_SETTINGS.startTimeoutMs),
    );
    const longestMs = Math.max(DEFAULT_SETTINGS.callTimeoutMs, ...waits);
    // The entry's time-out holds for every server, so it is only ever made longer.
    const nowMs = entry[key] === undefined ? defaultMs : Number(entry[key]) * unitMs;
    if (longestMs > nowMs) needs[key] = Math.ceil(Math.min(longestMs, LONGEST_TIMER_MS) / unitMs);
  }
  return { ...entry, ...needs };
}

/** The entry with this copy of mcp-facade in place of another copy or a fixed version, which may not know `--profile`. */
export function withThisProgram(entry: Values, origin: Origin): Values {
  const words = [entry.command, entry.args ?? []].flat().map(String);
  const at = words.findIndex((word) => /[\\/](dist[\\/]facade\.cjs|src[\\/]facade\.ts)$|^mcp-facade@\d/.test(word));
  const program = words[at];
  const script = installedFile("facade.ts");
  if (!program || isSameFile(dirname(dirname(program)), dirname(dirname(script)))) return entry;
  const keepsRuntime = at > 0 && extname(program) === extname(script);
  const [command, ...args] = [
    ...(keepsRuntime ? words.slice(0, at) : [runtimePath(origin)]),
    script,
    ...words.slice(at + 1),
  ];
  return Array.isArray(entry.command) ? { ...entry, command: [command, ...args] } : { ...entry, command, args };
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
function forwarding(
  entry: Values,
  { reference, withholdsSecrets, passesEnvironment }: Host,
  variables: string[],
  env: Environment,
): Values {
  // Every server gets the safe base, so what this host would have withheld from the others is marked too.
  const isMarked = (name: string): boolean => !isInSafeBase(name) || (!passesEnvironment && givesAccess(name));
  if (reference === "env_vars") {
    const passed = (entry.env_vars as unknown[]) ?? [];
    const added = variables.filter((name) => !passed.includes(name));
    const marked = [asValues(entry.env)[FORWARDED] ?? [], added.filter(isMarked)].flat().join(",");
    return { env_vars: [...passed, ...added], env: { ...asValues(entry.env), [FORWARDED]: marked || undefined } };
  }
  if (!reference && passesEnvironment) return {};
  const key = Array.isArray(entry.command) ? "environment" : "env";
  const references = variables.flatMap((name) => {
    // A host with no variables gets the value itself, unless that holds a password.
    if (!reference) return secretsInText(env[name] ?? "").length > 0 ? [] : [[name, env[name]]];
    return [[withholdsSecrets && isMarked(name) ? FORWARDED_PREFIX + name : name, reference(name)]];
  });
  return { [key]: { ...Object.fromEntries(references), ...asValues(entry[key]) } };
}
