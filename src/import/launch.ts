import { resolve } from "node:path";
import which from "which";
import { caseless } from "../config/caseless.ts";
import { maybeSecret } from "../config/credentials.ts";
import { isInSafeBase } from "../config/environment.ts";
import { absolutePath, type Environment, expandHome, makeOrigin, type Origin } from "../config/origin.ts";
import { asValues } from "./entry-forms.ts";
import type { Values } from "./files/document.ts";
import type { Host } from "./hosts.ts";
import { type Part, partsOf } from "./template.ts";

/** How a host starts the gateway. */
export interface HostLaunch {
  command: string;
  args: string[];
  /** The whole environment. */
  env: Record<string, string>;
  cwd: string;
}

/** All that a server gets from a host that does not pass its environment on. */
const FEW_VARIABLES = /^(HOME|LOGNAME|PATH|SHELL|USER|TERM|TMPDIR|LANG|LC_ALL|TZ)$/;
const FEW_ON_WINDOWS =
  /^(PATH(EXT)?|COMSPEC|SYSTEM(ROOT|DRIVE)|USER(NAME|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM(FILES|DATA)|TE?MP)$/i;

/**
 * The command, environment and folder with which a host starts the gateway's `entry`, if the host itself is started
 * from `origin`. It throws a CannotMoveError for a variable that only the host can fill in.
 */
export function hostLaunch(host: Host, entry: Values, origin: Origin): HostLaunch {
  const hostEnv: Environment = caseless({
    ...origin.env,
    ...Object.fromEntries(origin.forwarded),
    ...host.ownVariables?.(origin),
  });
  const listed: unknown[] = Array.isArray(entry.env_vars)
    ? entry.env_vars.map((each) => asValues(each).name ?? each)
    : [];
  const isPassed = (name: string, value: string): boolean =>
    host.passesEnvironment
      ? !host.withholdsSecrets || isInSafeBase(name) || !maybeSecret(name, value)
      : (process.platform === "win32" ? FEW_ON_WINDOWS : FEW_VARIABLES).test(name) || listed.includes(name);
  const env = caseless<Record<string, string>>({});
  for (const [name, value] of Object.entries(hostEnv))
    if (value !== undefined && isPassed(name, value)) env[name] = value;

  const fill = (part: Part): string | undefined => {
    if (typeof part === "string") return part;
    const value = part.name === "userHome" ? origin.userHome : hostEnv[part.name];
    return part.fallback && !value ? part.fallback.map(fill).join("") : value;
  };
  const fillAll = (text: unknown): (string | undefined)[] => partsOf(`${text}`, host.variables, hostEnv).map(fill);
  const expand = (text: unknown): string => {
    const expanded = fillAll(text).join("");
    return host.expandsTilde ? expandHome(expanded, origin.userHome) : expanded;
  };
  // Codex's own keys add nothing to how a process starts.
  const written = host.reference === "env_vars" ? entry : (host.toCommon?.(entry) ?? entry);
  for (const [name, text] of Object.entries(asValues(written.env))) {
    const parts = text === undefined ? [undefined] : fillAll(text);
    // A variable that is only passed on stays unset if it is.
    if (parts.length !== 1 || parts[0] !== undefined) env[name] = parts.join("");
  }
  const folder = host.folder?.(origin) ?? origin.cwd;
  return {
    command: expand(written.command),
    args: Array.isArray(written.args) ? written.args.map(expand) : [],
    env,
    cwd: written.cwd ? absolutePath(expand(written.cwd), { ...origin, cwd: folder }) : folder,
  };
}

/** Whether the host would find the program that it is to start. */
export function findsCommand({ command, env, cwd }: HostLaunch): boolean {
  const program = /[\\/]/.test(command) ? resolve(cwd, command) : command;
  return which.sync(program, { path: env.PATH ?? "", nothrow: true }) !== null;
}

/** The origin that a gateway has when it is started that way. */
export function originOf({ env, cwd }: HostLaunch, origin: Origin): Origin {
  return makeOrigin({ ...origin, env: caseless({ ...env }), cwd });
}
