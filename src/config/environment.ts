import { join } from "node:path";
import { nearest } from "../text/nearest.ts";
import { maybeSecret, secretsInMap, secretsInText } from "./credentials.ts";
import { ConfigError } from "./error.ts";
import { LocatedError, member, readJsonc } from "./jsonc.ts";
import type { Origin } from "./origin.ts";
import type { ModuleConfig, StdioConfig } from "./types.ts";

/** The variables by which a user picks an account, a cluster or a daemon. */
export const TARGET_NAMES: readonly string[] = [
  "KUBECONFIG AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE",
  "CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT GOOGLE_CLOUD_PROJECT AZURE_CONFIG_DIR",
  "DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY",
].flatMap((line) => line.split(" "));

/** The variables that lead to the user's screen, keyring and SSH keys. */
const SESSION_NAMES = "DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK".split(" ");

/** What a program needs to run, and to reach the target that the user picked. None is a credential. */
const SAFE_NAMES = [
  "PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE TZ TMPDIR TMP TEMP",
  "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY",
  "NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE AWS_CA_BUNDLE",
  "CLAUDE_PROJECT_DIR",
  ...SESSION_NAMES,
  ...TARGET_NAMES,
  // Windows
  "PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR OS COMPUTERNAME NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE",
  "USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE PUBLIC",
  "PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) PSMODULEPATH",
].flatMap((line) => line.split(" "));

/** Not all of `LC_*`: ssh forwards those names, so people carry other things in them. */
const SAFE_FAMILY =
  /^(XDG_\w+|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME|ADDRESS|IDENTIFICATION|MEASUREMENT|NAME|PAPER|TELEPHONE))$/;

/** A child's whole environment: the safe base, then `inheritEnv`, `envFrom` and `env`. `upstream` is expanded. */
export function childEnvironment(
  upstream: StdioConfig | ModuleConfig,
  origin: Origin,
): { env: Record<string, string>; secrets: string[] } {
  // A module is the user's own code, so by default it inherits every variable.
  const { inheritEnv = "module" in upstream, envFrom, env = {} } = upstream;
  const keyOf = (name: string): string => (process.platform === "win32" ? name.toUpperCase() : name);
  const listed = new Set(Array.isArray(inheritEnv) ? inheritEnv.map(keyOf) : []);
  const inherits = (name: string, value: string): boolean =>
    inheritEnv === "nonsecret" ? !maybeSecret(name, value) : inheritEnv === true || listed.has(keyOf(name));
  const base: [string, string][] = [];
  const added: [string, string][] = [];
  for (const [name, value] of Object.entries(origin.env)) {
    if (value === undefined) continue;
    if (isInSafeBase(name)) base.push([name, value]);
    else if (inherits(name, value)) added.push([name, value]);
  }
  added.push(...[...origin.forwarded].filter(([name]) => listed.has(keyOf(name))));
  const layers = [added, envFrom ? claudeEnv(envFrom.slice("claude:".length), origin) : [], Object.entries(env)];

  // On Windows "Path" and "PATH" are one variable, and the later must replace the earlier.
  const merged = new Map([base, ...layers].flat().map((pair) => [keyOf(pair[0]), pair]));
  const secrets = [
    // A proxy's URL can hold a password.
    ...base.flatMap(([, value]) => secretsInText(value)),
    ...layers.flatMap((layer) => secretsInMap(Object.fromEntries(layer))),
  ];
  return { env: Object.fromEntries(merged.values()), secrets: [...new Set(secrets)] };
}

export function isInSafeBase(name: string): boolean {
  return SAFE_NAMES.includes(name.toUpperCase()) || SAFE_FAMILY.test(name);
}

/** Whether a variable of the safe base lets a program reach something that it otherwise would not. */
export function givesAccess(name: string): boolean {
  return [...SESSION_NAMES, ...TARGET_NAMES].includes(name.toUpperCase());
}

function claudeEnv(server: string, { userHome }: Origin): [string, string][] {
  const file = join(userHome, ".claude.json");
  const servers = member(readJsonc(file), "mcpServers");
  const entry = member(servers, server);
  if (!entry) {
    const [meant] = nearest(server, servers?.children.map(({ key }) => key) ?? [], 1);
    const hint = meant ? `; did you mean ${JSON.stringify(meant)}?` : "";
    throw new ConfigError(`envFrom: ${file} has no ${JSON.stringify(server)} in "mcpServers"${hint}`);
  }
  const env = member(entry, "env");
  if (!env || env.type === "null") return [];
  if (env.type !== "object") throw new LocatedError(env, '"env" must be an object');
  return env.children.map((node) => {
    if (["object", "array", "null"].includes(node.type) || node.text.includes("\0")) {
      throw new LocatedError(node, `${JSON.stringify(node.key)} is not a value that a variable can have`);
    }
    return [node.key, node.text];
  });
}
