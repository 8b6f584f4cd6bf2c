import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Setting } from "../cache/catalog.ts";
import { buildStamp } from "../cache/derived.ts";
import { placeOf } from "../cache/place.ts";
import { childEnvironment, TARGET_NAMES } from "../config/environment.ts";
import { inheritedFrom, withoutWindow } from "../config/inherited.ts";
import { type Environment, type Origin, ownFolder } from "../config/origin.ts";
import { secretsFiles } from "../config/secrets.ts";
import type { ServerConfig, UpstreamConfig } from "../config/types.ts";
import { expandUpstream } from "../config/variables.ts";
import { fileStamp } from "../disk/stamp.ts";
import { entryId, folderOf } from "../home/files.ts";
import { noteTokenUse } from "../home/token-users.ts"; // deferred
import { loginId, tokenFiles } from "../home/tokens.ts";
import { digestOf } from "../text/digest.ts";
import { isRecord } from "../text/record.ts";
import { type ClientCapabilities, EXTENSIONS, LEGACY_VERSION, showsViews, withoutViews } from "../wire/protocol.ts";

/** What a server is told of its client at the handshake. */
export interface Offer {
  readonly capabilities: ClientCapabilities;
  /** The legacy revision that was agreed with the host. A modern host has none. */
  readonly legacyVersion: string | undefined;
}

/** An entry as one origin would start it, and the keys by which all that belongs to it is found. */
export interface Launch extends Offer {
  name: string;
  /** The config that the entry is in. */
  file: string | undefined;
  entry: string;
  upstream: UpstreamConfig;
  pin: string | undefined;
  secrets: string[];
  /** What it was made from, while `upstream` still has a `${exec:COMMAND}` as written. Those run at each start. */
  unresolved?: { server: ServerConfig; origin: Origin };
  /** With the folder and environment that the server starts from. */
  origin: Origin;
  isShared: boolean;
  /** Several people may be using it, so nothing that it says outside a result is any one user's. */
  crossesUsers: boolean;
  /** Equal for launches that one process can serve. */
  key: string;
  catalog: Setting;
  /** The files that it was made from, each with its stamp at the time. */
  sources: [file: string, stamp: string | undefined][];
}

/** All that the gateway relays. A shared server is offered this whoever starts it, less what only some hosts can do. */
export const ALL_CAPABILITIES: ClientCapabilities = {
  roots: {},
  sampling: { context: {}, tools: {} },
  elicitation: { form: {}, url: {} },
  tasks: { cancel: {}, requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
  extensions: { [EXTENSIONS.apps]: { mimeTypes: ["text/html;profile=mcp-app"] } },
};
/** For a launch that is made only for its keys. */
export const NO_OFFER: Offer = { capabilities: {}, legacyVersion: undefined };
const TOOLBOX_SWITCHES = ["OMC_DISABLE_TOOLS", "OMC_INTEROP_TOOLS_ENABLED"];

/** Throws a ConfigError for a missing variable or secret. */
export function launchOf(server: ServerConfig, session: Origin, hostOffer: Offer): Launch {
  const { name, file, share, pin } = server;
  const crossesUsers = share === "everyone" && session.user !== undefined;
  const given = crossesUsers ? withoutUser(session) : session;
  const { capabilities: all, legacyVersion } = share ? sharedOffer(share) : hostOffer;
  const isServedCode = session.user !== undefined && ("builtin" in server.upstream || "module" in server.upstream);
  // The roots of a client of `serve` are folders of its own machine, and two users may name the same one.
  const possible = isServedCode ? withoutRoots(all) : all;
  // A host shows views only for the tools in its list.
  const capabilities = showsViews(hostOffer.capabilities) && server.used.length > 0 ? possible : withoutViews(possible);
  const offer: Offer = { capabilities, legacyVersion };
  const sources: Launch["sources"] = [];
  // Stamped before it is read, so that a change in between is not missed.
  const dependOn = (source: string): void => void sources.push([source, fileStamp(source)]);
  if (JSON.stringify(server.upstream).includes("${secret:")) secretsFiles(given).forEach(dependOn);
  const { upstream, secrets, commands } = expandUpstream(server, given);
  const child = "command" in upstream || "module" in upstream ? upstream : undefined;
  const origin = child ? startingOrigin(given, child.cwd, share) : isServedCode ? servedToolboxOrigin(given) : given;
  const { env } = origin;

  const identity: unknown[] = [origin.user, upstream];
  if (pin) identity.push(pin);
  // What was listed before a value became a secret is not masked.
  if (secrets.length > 0) identity.push(secrets.toSorted());
  if (commands.size > 0) identity.push([...commands.keys()]);
  let variables: Setting["variables"] = {};
  if ("url" in upstream) {
    const account = { name, config: upstream, origin };
    tokenFiles(account).forEach(dependOn);
    const login = loginId(account);
    identity.push(login);
    if (login && "url" in server.upstream) noteTokenUse({ ...account, file, written: server.upstream });
  } else if (child) {
    const { inheritEnv = "module" in upstream, envFrom } = child;
    const named = [...TARGET_NAMES, ...(Array.isArray(inheritEnv) ? inheritEnv : [])];
    identity.push(
      named.flatMap((each) =>
        [env[each] ?? origin.forwarded.get(each) ?? []].flat().map((value) => `${each}=${value}`),
      ),
    );
    if (inheritEnv === true) identity.push(inheritedFrom(env).credentials);
    if (inheritEnv === true || inheritEnv === "nonsecret") variables = inheritedFrom(env).others;
    if (envFrom) {
      dependOn(join(origin.userHome, ".claude.json"));
      identity.push(childEnvironment(child, { ...origin, env: {} }).env);
    }
  }
  if ("module" in upstream) identity.push(buildStamp(), fileStamp(upstream.module));
  if ("builtin" in upstream) identity.push(buildStamp(), ...TOOLBOX_SWITCHES.map((each) => env[each]));

  const folders = child ? [child.cwd ? [] : origin.cwd, env.CLAUDE_PROJECT_DIR || []].flat() : [];
  // Declared tools are never told what the host can do.
  const offered = "command" in upstream || "url" in upstream ? namesOf(capabilities) : [];
  const catalog = { key: digestOf(identity), place: placeOf(folders, origin), offered, variables };
  const entry = entryId(server, given);
  const unresolved = commands.size > 0 && { unresolved: { server, origin: given } };
  let key: string | undefined;
  return {
    name,
    file,
    entry,
    upstream,
    pin,
    secrets,
    ...unresolved,
    origin,
    ...offer,
    isShared: Boolean(share),
    crossesUsers,
    catalog,
    sources,
    // Lists never need it, and a whole environment takes a while to hash.
    get key(): string {
      key ??= JSON.stringify([
        catalog.key,
        (share && share !== "project") || origin.cwd,
        capabilities,
        share && digestOf([name, Object.entries(sharedEnvironment(this)).sort()]),
      ]);
      return key;
    },
  };
}

/** Whether a secret or login that it was made from may have changed. */
export function hasChangedSources({ sources }: Launch): boolean {
  return sources.some(([file, stamp]) => fileStamp(file) !== stamp);
}

/** Where a server starts that must belong to no project. */
export function neutralFolder(origin: Origin): string {
  return folderOf(origin, "neutral");
}

/** The variables that must be equal for windows to share a launch. */
export function sharedEnvironment({ upstream, origin }: Launch): Environment {
  if (!("command" in upstream || "module" in upstream)) return "url" in upstream ? {} : origin.env;
  return childEnvironment(upstream, origin).env;
}

/** A worktree can be deleted while its window is open. No other project's folder may take its place. */
function startingOrigin(origin: Origin, entryFolder: string | undefined, share: ServerConfig["share"]): Origin {
  const isNeutral = (share && share !== "project") || (!entryFolder && !existsSync(origin.cwd));
  const cwd = isNeutral ? neutralFolder(origin) : origin.cwd;
  if (!share) return isNeutral ? { ...origin, cwd } : origin;
  return { ...origin, cwd, env: withoutWindow(origin.env, isNeutral ? undefined : cwd) };
}

/**
 * Under `serve` the toolbox takes the user's folder for `~`, so that it finds none of the operator's notes, skills or
 * transcripts, and no repository above that folder. What it starts inherits no more than any other server.
 */
function servedToolboxOrigin(origin: Origin): Origin {
  const inheritEnv = [...TOOLBOX_SWITCHES, "OMC_PYTHON_LSP", "OMX_OMC_INTEROP_ENABLED", "OMX_OMC_INTEROP_MODE"];
  const env = { ...childEnvironment({ command: "", inheritEnv }, origin).env, MCP_FACADE_HOME: origin.home };
  return { ...origin, env, userHome: ownFolder(origin) };
}

function withoutRoots({ roots: _, ...rest }: ClientCapabilities): ClientCapabilities {
  return rest;
}

function withoutUser(origin: Origin): Origin {
  const common = { ...origin, user: undefined, countProcess: undefined };
  return { ...common, cwd: neutralFolder(common) };
}

function sharedOffer(share: ServerConfig["share"]): Offer {
  // Not every host takes a question as a task.
  const { roots, tasks: _, ...rest } = ALL_CAPABILITIES;
  return { capabilities: share === "project" ? { roots, ...rest } : rest, legacyVersion: LEGACY_VERSION };
}

/** Such as `elicitation` and `elicitation.url`. Those that are left out make no difference to what a server lists. */
function namesOf(capabilities: ClientCapabilities): string[] {
  return Object.entries(capabilities)
    .flatMap(([name, parts]) => [name, ...Object.keys(isRecord(parts) ? parts : {}).map((part) => `${name}.${part}`)])
    .filter((name) => !["roots.listChanged", "elicitation.form", "experimental", "extensions"].includes(name))
    .sort();
}
