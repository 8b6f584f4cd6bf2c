import { nearest } from "../text/nearest.ts";
import { globMatcher } from "./glob.ts";
import { FACADE } from "./names.ts";
import type { Config, Rules, ServerSettings } from "./types.ts";

/** Listed names cut a long server name to this length. */
export const SHORT_PREFIX_LENGTH = 20;

/** Why nothing can be served under this profile, if that is so. */
export function profileProblem({ file, profiles }: Config, name: string): string | undefined {
  const profile = profiles?.get(name);
  if (profile) return profile.problem;
  const known = [...(profiles?.keys() ?? [])];
  const [meant] = nearest(name, known, 1);
  const hint = meant ? ` Did you mean ${JSON.stringify(meant)}?` : "";
  const where = file ?? "a config file";
  const listing =
    known.length > 0 ? `Profiles in ${where}: ${known.join(", ")}` : `Declare it in "$profiles" of ${where}.`;
  return `Unknown profile ${JSON.stringify(name)}.${hint} ${listing}`;
}

/** The entries that are in a profile, under its rules. */
export function applyProfile(config: Config, name: string): Config {
  const { rules = [], used = [] } = config.profiles?.get(name) ?? {};
  const starts = used.map((glob) => (glob.includes("__") ? (/^[a-z\d-]*/i.exec(glob)?.[0].toLowerCase() ?? "") : ""));
  const apply = <S extends ServerSettings>(settings: S, server: string): S => {
    const restricted = rules.reduce(restrict, settings);
    // Most globs start with another server's name, and that is quick to see.
    const lower = server.toLowerCase();
    const added = used.filter(
      (glob, at) => lower.startsWith(starts[at] ?? "") && isAbout(glob, server) && !settings.used.includes(glob),
    );
    if (added.length === 0) return restricted;
    const general = added.filter((glob) => !glob.toLowerCase().startsWith(`${server.toLowerCase()}__`));
    return {
      ...restricted,
      used: [...settings.used, ...added],
      inherited: [...(restricted.inherited ?? []), ...general],
    };
  };
  const isIn = ({ profiles }: { profiles?: string[] | undefined }): boolean => profiles?.includes(name) ?? true;
  return {
    ...config,
    profile: name,
    servers: config.servers.filter(isIn).map((server) => apply(server, server.name)),
    broken: config.broken.filter(isIn),
    withheld: config.withheld.filter(isIn),
    facade: apply(config.facade, FACADE),
  };
}

/** Whether a glob of `used` may match a tool of this server. Any server with such a glob is started to list its tools. */
function isAbout(glob: string, server: string): boolean {
  return glob.includes("__") ? namesServer(glob, server) : server !== FACADE;
}

/** Whether the prefix of a glob such as `db__*` matches this server. */
export function namesServer(glob: string, server: string): boolean {
  const prefixes = [...glob.matchAll(/(?=__)/g)].map(({ index }) => glob.slice(0, index));
  const slug = server.replace(/[^\w-]/g, "_");
  return [server, slug, slug.slice(0, SHORT_PREFIX_LENGTH)].some(globMatcher(prefixes));
}

/** The settings with more rules on top. No rule can give back what the settings have taken away. */
export function restrict<S extends ServerSettings>(settings: S, rules: Rules): S {
  const { allow, deny = [], confirm = [], readOnly = false } = rules;
  if (!allow && !readOnly && deny.length + confirm.length === 0) return settings;
  return {
    ...settings,
    ...(allow && { alsoAllow: [...(settings.alsoAllow ?? []), allow] }),
    deny: [...new Set([...settings.deny, ...deny])],
    confirm: [...new Set([...settings.confirm, ...confirm])],
    readOnly: settings.readOnly || readOnly,
    inherited: [...(settings.inherited ?? []), ...deny, ...confirm],
  };
}
