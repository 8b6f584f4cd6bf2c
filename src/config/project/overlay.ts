import { serverOf } from "../load.ts";
import { FACADE, namesIn } from "../names.ts";
import { restrict } from "../profiles.ts";
import type { Settings } from "../schema.ts";
import type { Config, Profile, ServerSettings, Withheld } from "../types.ts";
import { isProjectServerName, type ProjectEntry, type ProjectFile, wideningOf } from "./file.ts";

const ASK_FOR_TRUST = 'The user can review and allow it by running "mcp-facade trust" in the project.';

/** The user's config with a project's file on top. `isTrusted` takes the name of one of the file's proposals. */
export function overlay(user: Config, project: ProjectFile, isTrusted: (name: string) => boolean): Config {
  const { path, entries, defaults } = project;
  const entryFor = (name: string): ProjectEntry | undefined => entries.get(name.toLowerCase());
  const isOff = (name: string): boolean =>
    entryFor(name) ? entryFor(name)?.is === "disabled" : defaults.disabled === true;
  const isReplaced = (name: string): boolean => ["server", "broken"].includes(entryFor(name)?.is ?? "");
  const adjust = <S extends ServerSettings>(settings: S, name: string): S => {
    const entry = entryFor(name);
    if (entry?.is !== "settings") return restrict(settings, defaults);
    const widened = isTrusted(entry.name) ? widen(settings, entry.settings) : settings;
    return restrict(restrict(widened, { ...defaults, ...entry.settings }), { ...defaults, allow: undefined });
  };

  const config = without(user, (name) => isReplaced(name) || isOff(name));
  config.project = path;
  config.servers = config.servers.map((server) => adjust(server, server.name));
  const isFacadeOn = (entryFor(FACADE)?.is ?? "settings") === "settings";
  config.facade = isFacadeOn ? adjust(user.facade, FACADE) : { ...user.facade, used: [], allow: [] };
  if (user.profiles) config.profiles = mergeProfiles(user.profiles, project, isTrusted("$profiles"));
  const userNames = namesIn(user);
  const disabledHere = (name: string): Withheld => ({ name, state: "disabled", reason: `is disabled in ${path}.` });
  config.withheld.push(...userNames.filter(isOff).map(disabledHere));

  const pending = [...project.proposals.keys()].filter((name) => !isTrusted(name));
  if (pending.length > 0)
    config.warnings.push(`${path}: some of it does nothing until you run "mcp-facade trust" in the project`);
  for (const entry of entries.values()) {
    const { name } = entry;
    const isUsers = userNames.some((each) => each.toLowerCase() === name.toLowerCase());
    if (entry.is === "broken") {
      if (isUsers || isProjectServerName(name)) config.broken.push({ name, problem: entry.problem });
      else config.warnings.push(entry.problem);
    } else if (entry.is === "disabled") {
      if (!isUsers && isProjectServerName(name)) config.withheld.push(disabledHere(name));
    } else if (entry.is === "server" && isTrusted(name)) {
      const inherited = { ...wideningOf(user.defaults ?? {}), ...defaults };
      // Its arguments name the same files in whichever folder of the project the host was opened.
      const upstream =
        "command" in entry.upstream || "module" in entry.upstream ? { cwd: ".", ...entry.upstream } : entry.upstream;
      const server = serverOf(name, { ...entry.settings, upstream }, inherited, path);
      config.servers.push(restrict(server, user.defaults ?? {}));
    } else if (entry.is === "server") {
      const hiding = isUsers ? ", and hides the user's server of that name" : "";
      const reason = `is defined in ${path}${hiding}. It is new or changed, and not trusted yet. ${ASK_FOR_TRUST}`;
      config.withheld.push({ name, state: "untrusted", reason, profiles: entry.settings.profiles });
    }
  }
  return config;
}

/** A project's file that cannot be understood may hold a rule for any server, so none is served. */
export function allOff(user: Config, problem: string): Config {
  const broken = user.servers.map(({ name, profiles }) => ({ name, problem, profiles }));
  return { ...user, servers: [], broken: [...user.broken, ...broken] };
}

function without(config: Config, isDropped: (name: string) => boolean): Config {
  return {
    ...config,
    servers: config.servers.filter(({ name }) => !isDropped(name)),
    broken: config.broken.filter(({ name }) => !isDropped(name)),
    disabled: config.disabled.filter((name) => !isDropped(name)),
    withheld: [...config.withheld],
    warnings: [...config.warnings],
  };
}

/** The lists add to the user's, and the other settings replace them. */
function widen<S extends ServerSettings>(settings: S, own: Settings): S {
  const { used = [], readTools = [], ...others } = wideningOf(own);
  return {
    ...settings,
    // In a file, null stands for a setting that is off.
    ...Object.fromEntries(Object.entries(others).map(([key, value]) => [key, value ?? undefined])),
    used: [...new Set([...settings.used, ...used])],
    readTools: [...settings.readTools, ...readTools],
  };
}

/** A project adds to the profiles that the user has declared, and declares none. */
function mergeProfiles(own: Map<string, Profile>, project: ProjectFile, isTrusted: boolean): Map<string, Profile> {
  return new Map(
    [...own].map(([name, { used, rules, problem }]) => {
      const more = project.profiles.get(name);
      const added = isTrusted && more ? more.used : [];
      return [
        name,
        { used: [...used, ...added], rules: [...rules, ...(more?.rules ?? [])], problem: problem ?? more?.problem },
      ];
    }),
  );
}
