import { basename, dirname, isAbsolute, resolve, sep } from "node:path";
import { secretsInUpstream, secretsInValue } from "./credentials.ts";
import { ConfigError } from "./error.ts";
import { expandHome, type Origin } from "./origin.ts";
import { secretsFile, UNMASKED, usableSecrets } from "./secrets.ts";
import type { HttpConfig, ModuleConfig, ServerConfig, StdioConfig, UpstreamConfig } from "./types.ts";

/** `$${`, a whole reference, or a `${` that starts a malformed one. A default may hold one more level of braces. */
export const REFERENCE =
  /(?<escaped>\$\$\{)|\$\{(?:(?:(?<source>\w+):(?!-))?(?<name>[A-Za-z_][\w().-]*|(?<=:)[\w.-]+)(?::-(?<fallback>[^{}]*(?:\{[^{}]*\}[^{}]*)*))?\})?/g;

/** `${exec:COMMAND}`, whose braces must pair up, three deep at most, or else any other reference. */
export const COMMAND_OR_REFERENCE: RegExp = new RegExp(
  `${/\$\{exec:(?!-)(?<command>(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})+)\}/.source}|${REFERENCE.source}`,
  "g",
);

export interface Expanded {
  upstream: UpstreamConfig;
  /** To be masked. */
  secrets: string[];
  /** Each `${exec:COMMAND}` that is still as written, with the place where it stands. */
  commands: Map<string, string>;
}

/** What the strings of one upstream are expanded with, and the secrets met on the way. */
interface Scope {
  origin: Origin;
  baseDir: string;
  secrets: string[];
  store?: Map<string, string>;
  outputs: ReadonlyMap<string, string> | undefined;
  commands: Map<string, string>;
}

/** An upstream as it is to be started: variables expanded and paths absolute. It runs no command, and takes their `outputs` if those are known. */
export function expandUpstream(server: ServerConfig, origin: Origin, outputs?: ReadonlyMap<string, string>): Expanded {
  const scope: Scope = { origin, baseDir: server.baseDir, secrets: [], outputs, commands: new Map() };
  const upstream = expandValue(server.upstream, "", scope) as UpstreamConfig;
  const { commands } = scope;
  if ("url" in upstream) {
    if (commands.size === 0) checkHttp(upstream);
  } else if (!("builtin" in upstream)) resolvePaths(upstream, server.baseDir);
  else {
    for (const each of Object.values(upstream.languageServers ?? {})) {
      if (each.command) resolvePaths(each as StdioConfig, server.baseDir);
    }
  }
  return { upstream, secrets: [...new Set([...scope.secrets, ...secretsInUpstream(upstream)])], commands };
}

/** Returns a deep copy, which the caller is free to change. */
function expandValue(value: unknown, path: string, scope: Scope): unknown {
  if (typeof value === "string") {
    const text = expandText(value, path, scope);
    // The system would refuse it too, but with the value in its message.
    if (text.includes("\0")) throw new ConfigError(`${path} holds a NUL character`);
    return text;
  }
  if (Array.isArray(value)) return value.map((item, index) => expandValue(item, `${path}[${index}]`, scope));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, expandValue(item, path ? `${path}.${key}` : key, scope)]),
  );
}

/** One pass, so that what a variable holds stays text. */
function expandText(text: string, path: string, scope: Scope): string {
  const expanded = !text.includes("${")
    ? text
    : text.replace(COMMAND_OR_REFERENCE, (...match) => valueFor(match.at(-1), path, scope));
  return text.startsWith("~") ? expandHome(expanded, scope.origin.userHome) : expanded;
}

function valueFor(groups: Partial<Record<string, string>>, path: string, scope: Scope): string {
  const { escaped, command, source = "env", name, fallback } = groups;
  if (escaped) return "${";
  if (command !== undefined) return commandValue(command, path, scope);
  if (name === undefined || (source !== "env" && source !== "secret")) {
    const what = name === undefined ? "a malformed ${...}" : `\${${source}:${name}}, which only its host can fill in`;
    throw new ConfigError(
      `${path} has ${what}; use \${VAR}, \${VAR:-default}, \${secret:NAME} or \${exec:COMMAND}, or write $\${ for a literal \${`,
    );
  }
  const value = source === "secret" ? secretValue(name, scope) : variableValue(name, scope);
  if (!value && fallback !== undefined) return expandText(fallback, path, scope);
  if (value !== undefined) return value;
  const { user } = scope.origin;
  // Without --user, one person's secret would be stored for all.
  const advice =
    user === undefined
      ? `the user can store it with "mcp-facade secret set ${name}"`
      : `whoever runs this gateway can store it with "mcp-facade secret set ${name}", with --user for ${JSON.stringify(user)} alone`;
  throw new ConfigError(
    source === "secret"
      ? `${path} needs the secret ${name}, which is not in ${secretsFile(scope.origin)}; ${advice}`
      : `${path} needs the environment variable ${name}, which is not set`,
  );
}

function commandValue(command: string, path: string, { outputs, commands, secrets }: Scope): string {
  const output = outputs?.get(command);
  if (output === undefined) commands.set(command, path);
  else secrets.push(output);
  return output ?? `\${exec:${command}}`;
}

function secretValue(name: string, scope: Scope): string | undefined {
  scope.store ??= usableSecrets(scope.origin);
  const value = scope.store.get(name);
  if (value && !name.endsWith(UNMASKED)) scope.secrets.push(value);
  return value;
}

function variableValue(name: string, { origin, baseDir, secrets }: Scope): string | undefined {
  const value = origin.env[name] ?? origin.forwarded.get(name);
  // Not a string for inherited names such as "constructor".
  if (typeof value === "string") {
    for (const secret of secretsInValue(name, value)) secrets.push(secret);
    return value;
  }
  // The editors' own variables, where their meaning is certain.
  if (name === "userHome") return origin.userHome;
  const isInProject = [".vscode", ".cursor"].includes(basename(baseDir)) && dirname(baseDir) !== origin.userHome;
  return name === "workspaceFolder" && isInProject ? dirname(baseDir) : undefined;
}

function resolvePaths(upstream: StdioConfig | ModuleConfig, baseDir: string): void {
  if ("command" in upstream) {
    const command = filled(upstream.command, "command").trim();
    // A bare name is for PATH to find.
    const isRelative = !isAbsolute(command) && (command.includes("/") || command.includes(sep));
    upstream.command = isRelative ? resolve(baseDir, command) : command;
  } else upstream.module = resolve(baseDir, filled(upstream.module, "module"));
  if (upstream.cwd !== undefined) upstream.cwd = resolve(baseDir, filled(upstream.cwd, "cwd"));
}

/** Trims the URL and headers, and checks what `fetch` would refuse with the value in its message. */
function checkHttp(upstream: HttpConfig): void {
  upstream.url = upstream.url.trim();
  if (!/^https?:\/\//i.test(upstream.url) || !URL.canParse(upstream.url)) {
    throw new ConfigError("url is not a valid URL that starts with http:// or https://");
  }
  const { headers = {} } = upstream;
  for (const [name, value] of Object.entries(headers)) {
    // A token read from a file often ends in a line break.
    headers[name] = value.trim();
    if (/[^\t -~\x80-\xff]/.test(value.trim())) {
      throw new ConfigError(`headers.${name} holds a line break or another character that a header cannot carry`);
    }
  }
}

function filled(value: string, path: string): string {
  if (value.trim() === "") throw new ConfigError(`${path} is empty once its variables are expanded`);
  return value;
}
