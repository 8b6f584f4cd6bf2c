import type { Prompt } from "../cache/catalog.ts";
import { firstFew } from "../text/count.ts";
import { nearest } from "../text/nearest.ts";
import { now } from "../time/wait.ts";
import type { Caller } from "../upstreams/upstream.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { GatewayError, UnknownNameError } from "./error.ts";
import type { Gateway } from "./gateway.ts";
import { type Named, type NameTable, SEPARATOR } from "./names.ts";
import type { Server } from "./server.ts";
import type { Toolset } from "./toolset.ts";

/** A tool or prompt, and the server that has it. */
export interface Resolved<Item> extends Named<Item> {
  server: Server;
  needsConfirmation: boolean;
  /** The server's tools at the time. */
  toolset: Toolset | undefined;
}
export interface Target extends Resolved<ToolDefinition> {
  /** Set where the call came by a route that hosts run without asking the user. */
  isUnasked?: boolean;
  /** Who called it by a name in the host's list, if anyone did. Only then can the host show a view. */
  calledBy?: "model" | "view";
}

/** What differs between looking up tools and looking up prompts. */
interface Kind<Item extends { name: string }> {
  list: "tools" | "prompts";
  noun: string;
  advice: string;
  table(server: Server): NameTable<Item> | undefined;
  /** The entries that may be used and suggested. */
  offered(server: Server): Named<Item>[];
  refusal(server: Server, entry: Named<Item>): string | undefined;
  needsConfirmation(server: Server, entry: Named<Item>): boolean;
}

const TOOLS: Kind<ToolDefinition> = {
  list: "tools",
  noun: "tool",
  advice: "Use discover to search for tools.",
  table: (server) => server.tools?.table,
  offered: (server) => server.tools?.permitted ?? [],
  refusal: (server, tool) => server.tools?.policy.refusal(tool),
  needsConfirmation: (server, tool) => server.tools?.policy.needsConfirmation(tool) ?? true,
};

/** Until a server runs, only what goes by a tool's name can rule it out. */
const CACHED_TOOLS: Kind<ToolDefinition> = {
  ...TOOLS,
  refusal: (server, tool) => server.tools?.policy[server.isListedLive ? "refusal" : "refusalByName"](tool),
};

const VIEW_TOOLS: Kind<ToolDefinition> = {
  ...TOOLS,
  refusal: (server, tool) => server.tools?.policy.refusal(tool, true),
};

const PROMPTS: Kind<Prompt> = {
  list: "prompts",
  noun: "prompt",
  advice: "prompts/list has them all.",
  table: (server) => server.prompts,
  offered: (server) => server.prompts?.entries ?? [],
  refusal: () => undefined,
  needsConfirmation: () => false,
};

/** What each name meant when it was last called. A new config brings a new list of servers, and so a new table. */
const lastTargets = new WeakMap<readonly Server[], Map<string, Target>>();

const SUGGESTIONS = 5;
const LISTED_SERVERS = 50;

/** The one tool that `name` means, if the config lets it be used. A wrong name is never taken as a guess. */
export function resolveTool(gateway: Gateway, name: string): Promise<Target> {
  return resolve(gateway, TOOLS, name);
}

/** The same for a call, which is judged by what the running server lists, whatever the cache says. */
export function resolveCall(
  gateway: Gateway,
  name: string,
  caller: Caller,
  isForView = false,
): Target | Promise<Target> {
  const last = isForView ? undefined : lastTargets.get(gateway.servers)?.get(name);
  last?.server.revalidate();
  return last && isCurrent(last) ? last : resolveAnew(gateway, name, caller, isForView);
}

function isCurrent({ server, toolset }: Target): boolean {
  return server.isListedLive && server.tools === toolset;
}

async function resolveAnew(gateway: Gateway, name: string, caller: Caller, isForView: boolean): Promise<Target> {
  const kind = isForView ? VIEW_TOOLS : TOOLS;
  const { servers } = gateway;
  const [first] = gateway.serversFor(name);
  const target = await resolve(gateway, !isForView && first ? CACHED_TOOLS : kind, name);
  const { server } = target;
  if (isCurrent(target)) {
    // A name that another server could gain, or that is spelt in some other way, is looked up each time.
    if (!isForView && server === first && (name === target.name || name === target.listedName))
      lastTargets.set(servers, (lastTargets.get(servers) ?? new Map<string, Target>()).set(name, target));
    return target;
  }
  const startedAt = now();
  try {
    await server.withLease((lease) => lease.borrow().catalog.loadForCall(caller));
  } catch (error) {
    gateway.usage.record(server, target.item.name, now() - startedAt, true);
    throw error;
  }
  return resolve(gateway, kind, target.name);
}

export function resolvePrompt(gateway: Gateway, name: string): Promise<Resolved<Prompt>> {
  return resolve(gateway, PROMPTS, name);
}

export function resolveServer(gateway: Gateway, name: string): Server {
  const server = gateway.server(name);
  if (server) return server;
  throw (
    unusable(gateway, (entry) => entry === name.toLowerCase()) ??
    new UnknownNameError(`There is no server "${name}". ${serverList(gateway)}`)
  );
}

export function serverList({ upstreams: servers }: Gateway): string {
  const names = servers.map((server) => server.name);
  return names.length > 0 ? `Servers: ${firstFew(names, LISTED_SERVERS)}.` : "No server is configured.";
}

async function resolve<Item extends { name: string }>(
  gateway: Gateway,
  kind: Kind<Item>,
  name: string,
): Promise<Resolved<Item>> {
  const servers = gateway.serversFor(name);
  if (servers.length === 0) return resolveBare(gateway, kind, name);
  const cached: Server[] = [];
  for (const server of servers) {
    server.revalidate();
    if (!kind.table(server)) await server.withLease((lease) => lease.fetch(kind.list, true));
    else if (!server.builtIn) cached.push(server);
    const found = pick(server, kind, name);
    if (found) return found;
  }
  // The server may have gained it since its catalog was stored.
  for (const server of cached) {
    await server.withLease((lease) => lease.borrow().catalog.reload(kind.list));
    const found = pick(server, kind, name);
    if (found) return found;
  }
  throw unknown(gateway, kind, name, servers);
}

/** A name with no prefix is safe to follow only when no server can turn out to have it too. */
function resolveBare<Item extends { name: string }>(gateway: Gateway, kind: Kind<Item>, name: string): Resolved<Item> {
  const broken = unusable(gateway, (entry) => gateway.single || name.toLowerCase().startsWith(entry + SEPARATOR));
  if (broken) throw broken;
  const servers = gateway.upstreams;
  for (const server of servers) server.revalidate();
  const matches = servers.flatMap((server) =>
    (kind.table(server)?.find(name) ?? [])
      .filter((entry) => !kind.refusal(server, entry))
      .map((entry) => resolved(server, kind, entry)),
  );
  const [only] = matches;
  if (only && matches.length === 1 && servers.every((server) => kind.table(server))) return only;
  throw matches.length > 1 ? ambiguous(name, matches) : unknown(gateway, kind, name, []);
}

function pick<Item extends { name: string }>(
  server: Server,
  kind: Kind<Item>,
  name: string,
): Resolved<Item> | undefined {
  const found = kind.table(server)?.find(name) ?? [];
  const [entry] = found;
  if (!entry) return undefined;
  const offered = found.length > 1 ? found.filter((each) => !kind.refusal(server, each)) : [];
  if (offered.length > 0) throw ambiguous(name, offered);
  const refusal = kind.refusal(server, entry);
  if (refusal) throw new GatewayError(`${name} is not allowed ${refusal}. It was not run.`);
  return resolved(server, kind, entry);
}

function resolved<Item extends { name: string }>(server: Server, kind: Kind<Item>, entry: Named<Item>): Resolved<Item> {
  return { server, toolset: server.toolset, needsConfirmation: kind.needsConfirmation(server, entry), ...entry };
}

function unusable({ config }: Gateway, matches: (lowerCaseName: string) => boolean): GatewayError | undefined {
  const broken = config.broken.find((entry) => matches(entry.name.toLowerCase()));
  if (broken) {
    return new GatewayError(`Server "${broken.name}" is off until its config is corrected: ${broken.problem}`);
  }
  const withheld = config.withheld.find((entry) => matches(entry.name.toLowerCase()));
  if (withheld) return new GatewayError(`Server "${withheld.name}" ${withheld.reason}`);
  const disabled = config.disabled.find((name) => matches(name.toLowerCase()));
  return disabled === undefined ? undefined : new UnknownNameError(`Server "${disabled}" is disabled in the config.`);
}

function ambiguous(name: string, matches: { name: string }[]): UnknownNameError {
  const names = matches.slice(0, 2 * SUGGESTIONS).map((match) => match.name);
  return new UnknownNameError(`"${name}" is ambiguous. Use one of these exact names: ${names.join(", ")}.`);
}

function unknown<Item extends { name: string }>(
  gateway: Gateway,
  kind: Kind<Item>,
  name: string,
  named: readonly Server[],
): UnknownNameError {
  const shown = name.slice(0, 200);
  const lastPart = shown.split(SEPARATOR).at(-1) || shown;
  const similar = (servers: readonly Server[]): string[] => {
    const entries = servers.flatMap(kind.offered);
    const bareNames = nearest(lastPart, [...new Set(entries.map((entry) => entry.item.name))], SUGGESTIONS);
    const byBareName = bareNames.flatMap((bare) =>
      entries.filter((entry) => entry.item.name === bare).map((entry) => entry.name),
    );
    const fullNames = entries.map((entry) => entry.name);
    const byFullName = nearest(shown, fullNames, SUGGESTIONS);
    // With the server right, its name only makes every tool look near.
    return named.length > 0 ? byBareName : [...byFullName.slice(0, 2), ...byBareName, ...byFullName];
  };
  const suggestions = [...new Set([...similar(named), ...similar(gateway.servers)])].slice(0, SUGGESTIONS);
  return new UnknownNameError(
    [
      `Unknown ${kind.noun} "${shown}".`,
      suggestions.length > 0 ? `Did you mean ${suggestions.join(", ")}?` : "",
      named.length === 0 ? `Names look like server__${kind.noun}. ${serverList(gateway)}` : "",
      kind.advice,
    ]
      .filter(Boolean)
      .join(" "),
  );
}
