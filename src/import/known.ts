import { isAbsolute } from "node:path";
import type { Settings } from "../config/schema.ts";
import type { StdioConfig, UpstreamConfig } from "../config/types.ts";
import { asPackageCommand } from "../upstreams/pins/command.ts";
import { KNOWN_SERVERS, type KnownServer } from "./known-servers.ts";

export type KnownSettings = Pick<Settings, "share" | "maxConcurrent" | "idleStopMs">;

export interface Tuning {
  /** To be written beside the entry's `upstream`. None of these keys is there yet. */
  settings: KnownSettings & { pin?: string };
  /** What to tell the user, a sentence each. */
  notes: string[];
}

const INSTALLED_PACKAGE = /(?:^|\/)node_modules\/((?:@[^/]+\/)?[^/]+)\/(?!.*node_modules\/)/;
const PATH_NAME = /(file|path|dir|folder|cert|config)s?$/i;
const RELATIVE = /(^|[=,;\s])(\.\.?([\\/]|$)|[\w.-]+([\\/][\w.-]+)*\.(jsonl?|pem|crt|key|txt|env|ya?ml|toml)(&|$))/;

/** The row for the package that an upstream runs, by `npx` and its like or from a `node_modules`. */
export function knownServerOf(upstream: UpstreamConfig): KnownServer | undefined {
  if (!("command" in upstream)) return undefined;
  const script = /(^|[\\/])node(\.exe)?$/.test(upstream.command) ? upstream.args?.[0] : upstream.command;
  const name = asPackageCommand(upstream)?.name ?? INSTALLED_PACKAGE.exec(script?.replaceAll("\\", "/") ?? "")?.[1];
  return name !== undefined && Object.hasOwn(KNOWN_SERVERS, name) ? KNOWN_SERVERS[name] : undefined;
}

/** What the table has for an upstream, less the keys that are `written` in its entry or in `$defaults`. */
export function knownSettings(
  upstream: UpstreamConfig,
  written: Settings,
): { settings: KnownSettings; reason: string } | undefined {
  const known = knownServerOf(upstream);
  if (!known || known.share === "window") return undefined;
  const { maxConcurrent, idleStopMs } = known;
  const needsFolder = known.share === "user" && hasRelativePath(upstream as StdioConfig, known);
  const all: KnownSettings = { share: needsFolder ? "project" : known.share, maxConcurrent, idleStopMs };
  const missing = Object.entries(all).filter(([key, value]) => value !== undefined && !(key in written));
  const reason = known.reason + (needsFolder ? ", but its entry has a path that is relative to the project" : "");
  return missing.length > 0 ? { settings: Object.fromEntries(missing), reason } : undefined;
}

/** Why another copy of the package would not have the server's data, if so. `env` is all that the server is given. */
export function dataInPackage(upstream: UpstreamConfig, env: Record<string, string>): string | undefined {
  const name = knownServerOf(upstream)?.dataPath;
  if (!name || isAbsolute(env[name] ?? "")) return undefined;
  return `it keeps its data inside its own package, until ${name} in its "env" is an absolute path`;
}

/**
 * Whether the entry has a relative path, which would name another file in the neutral folder. A false alarm only means
 * less sharing.
 */
function hasRelativePath({ args = [], env = {}, cwd }: StdioConfig, { dataPath }: KnownServer): boolean {
  const options = args.map((word, at) => (/^-.*=/.test(word) ? word.split(/=(.*)/s) : [args[at - 1] ?? "", word]));
  const values = [...options, ...Object.entries(env).filter(([name]) => name !== dataPath)];
  const isRelative = ([name = "", value = ""]: string[]): boolean =>
    RELATIVE.test(value) || (PATH_NAME.test(name) && !/^([\\/~-]|\w:[\\/]|\$\{(HOME|userHome)\})/.test(value));
  return cwd === undefined && values.some(isRelative);
}
