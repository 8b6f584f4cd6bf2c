import type { LRUCache } from "lru-cache";
import type { Resource, ResourceTemplate, Skill } from "../cache/catalog.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { RESOURCE_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import type { Gatherer } from "./gather.ts";
import { request } from "./request.ts";
import type { Server } from "./server.ts";
import { isWithin, rootOf, skillAt } from "./skill-roots.ts";
import { templateFit } from "./uri-template.ts";

/** A resource as its own server knows it. */
export interface Address {
  server: Server;
  uri: string;
}

type Admit = (address: Address) => Promise<void>;

const ALIAS = /^()facade:\/\/([^/]+)\/(.+)$/s;
/** Hosts know views and skills by their schemes, so those keep them. */
const KEPT_SCHEME = /^(ui|skill):\/\//;
const SCHEME_ALIAS = /^((?:ui|skill):\/\/)facade\.([^/]+)\/(.+)$/s;
const MAX_CLAIMS = 10_000;
const LISTS_WAIT_MS = 10_000;

/**
 * All servers' resources as one space of URIs. A URI stays as it is; only where an earlier server lists the same
 * one does a later server's become `facade://<server>/<uri>`.
 */
export class Resources {
  /** Which server's result last linked to a URI. */
  private links: LRUCache<string, Server> | undefined;
  /** The views and skill folders that the host has been told of, and whose they are. */
  private readonly claims = new Map<string, Server>();
  /** By the URI that the host used. */
  private readonly subscribed = new Map<string, Address>();

  constructor(
    private readonly servers: () => readonly Server[],
    private readonly gatherer: Gatherer,
  ) {}

  list(): Resource[] {
    return this.merged("resources", "uri") as Resource[];
  }

  templates(): ResourceTemplate[] {
    return this.merged("resourceTemplates", "uriTemplate") as ResourceTemplate[];
  }

  /** A skill moves as a whole where an earlier server has one in, around or at its folder. Its files keep their bytes. */
  skills(): Skill[] {
    const earlier: string[] = [];
    return this.servers().flatMap((server) => {
      const skills = server.list("skills") ?? [];
      const roots = skills.map(({ uri }) => rootOf(uri));
      const collides = (root: string): boolean =>
        earlier.some((other) => isWithin(root, other) || isWithin(other, root));
      const moved = new Set(roots.filter(collides));
      // A moved skill's folder counts too, since `claimed` gives its URIs to the first server that has it.
      earlier.push(...roots);
      return skills.map((skill) => {
        if (!moved.has(rootOf(skill.uri))) return skill;
        const move = <Item extends { uri?: unknown }>(item: Item): Item & { uri: string } => ({
          ...item,
          uri: aliasOf(server, `${item?.uri}`),
        });
        return {
          ...move(skill),
          resources: Array.isArray(skill.resources) ? skill.resources.map(move) : skill.resources,
        };
      });
    });
  }

  claim(uri: string, server: Server): void {
    if (this.claims.size < MAX_CLAIMS || this.claims.has(uri)) this.claims.set(uri, server);
  }

  /** The owner of a view, or of a skill's file. No other server's may pass for it. */
  claimed(uri: string): Address | undefined {
    const server =
      (uri.startsWith("ui://") ? this.claims.get(uri) : undefined) ??
      this.servers().find((each) => skillAt(each, uri)) ??
      this.claims.get(uri) ??
      [...this.claims].find(([root]) => isWithin(uri, root))?.[1];
    return server && { server, uri };
  }

  /** The resource that a URI means, if it is in a form that names its server. */
  named(uri: string): Address | undefined {
    const [, scheme = "", slug, rest] = SCHEME_ALIAS.exec(uri) ?? ALIAS.exec(uri) ?? [];
    const server = slug && this.servers().find(({ naming }) => naming.slug === slug);
    return server ? { server, uri: scheme + rest } : undefined;
  }

  /** The host has been given the list, so each URI in it means what the list says. */
  noteListed(): void {
    for (const { uri } of this.links ? this.list() : []) this.links?.delete(uri);
  }

  /** Notes the resources that a tool's or prompt's result points to, which may be in no list. */
  noteLinks(server: Server, result: Json): Promise<void> | undefined {
    if (this.servers().length === 1 || !server.instance?.link.running?.profile.capabilities.resources) return undefined;
    const blocks = result.get("content") ?? result.get("messages");
    // A search that starts at a quote is slow in text that is JSON.
    return blocks?.mentions('uri"') ? this.remember(server, blocks) : undefined;
  }

  private async remember(server: Server, blocks: Json): Promise<void> {
    const { linkTable } = await import("./links.ts");
    this.links ??= linkTable();
    for (const item of blocks.eachItem()) {
      const block = item.get("content") ?? item;
      const uri = (block.get("resource") ?? block).get("uri")?.string;
      if (uri) this.links.set(uri, server);
    }
  }

  /** No server is asked before `admit` has resolved for it. */
  async read(uri: string, caller: Caller, admit?: Admit): Promise<Json> {
    const { answer, address } = await this.askOwner("resources/read", uri, caller, admit);
    const contents = answer.get("contents");
    if (address.uri === uri || !contents) return answer;
    const renamed = contents
      .items()
      .map((part) => (part.get("uri")?.string === address.uri ? part.with({ uri }) : part));
    return answer.with({ contents: Json.array(renamed) });
  }

  async subscribe(uri: string, caller: Caller): Promise<Json> {
    const { answer, address } = await this.askOwner("resources/subscribe", uri, caller);
    this.subscribed.set(uri, address);
    address.server.subscriptions.add(address.uri);
    address.server.instance?.link.reconsiderIdle();
    return answer;
  }

  /** The server is told only once nobody subscribes to the resource any more, under any name or in any session. */
  async unsubscribe(uri: string): Promise<Json> {
    const address = this.subscribed.get(uri);
    this.subscribed.delete(uri);
    const isSame = (other: Address): boolean => other.server === address?.server && other.uri === address.uri;
    if (!address || [...this.subscribed.values()].some(isSame)) return Json.EMPTY;
    address.server.subscriptions.delete(address.uri);
    await address.server.instance?.unsubscribe([address.uri]);
    return Json.EMPTY;
  }

  /** The server has left the config. */
  forget(server: Server): void {
    for (const [uri, owner] of this.claims) if (owner === server) this.claims.delete(uri);
    for (const [uri, address] of this.subscribed) if (address.server === server) this.subscribed.delete(uri);
    for (const [uri, linked] of [...(this.links ?? [])]) if (linked === server) this.links?.delete(uri);
  }

  /** The subscriptions that an update concerns, and its URI as each knows it. It may name a part of a resource. */
  subscribersOf(server: Server, uri: string): { subscription: string; uri: string }[] {
    return [...this.subscribed]
      .filter(([, address]) => address.server === server && isWithin(uri, address.uri))
      .map(([subscription, address]) => ({
        subscription,
        uri: subscription === address.uri ? uri : aliasOf(server, uri),
      }));
  }

  /** The servers that may have a URI or template, likeliest first. */
  async owners(uri: string): Promise<Address[]> {
    const servers = this.servers();
    const named = this.named(uri) ?? (servers.length > 1 && KEPT_SCHEME.test(uri) && this.claimed(uri));
    if (named) return [named];
    const linked = servers.length === 1 ? servers[0] : this.links?.get(uri);
    if (linked && servers.includes(linked)) return [{ server: linked, uri }];
    for (const server of servers) server.revalidate();
    const lists = ["resources", "resourceTemplates"] as const;
    if (!listerOf(servers, uri)) {
      await Promise.all(lists.map((list) => this.gatherer.gather(servers, list, LISTS_WAIT_MS)));
    }
    // A skill may use any scheme, but must not take a resource from the server that lists it.
    const lister = listerOf(servers, uri) ?? this.claimed(uri)?.server;
    if (lister) return [{ server: lister, uri }];
    const fits = servers.map((server) => ({ server, fit: fitOf(server, uri) })).filter(({ fit }) => fit > 0);
    return fits.sort((a, b) => b.fit - a.fit).map(({ server }) => ({ server, uri }));
  }

  private async askOwner(
    method: string,
    uri: string,
    caller: Caller,
    admit?: Admit,
  ): Promise<{ answer: Json; address: Address }> {
    let firstError: unknown;
    for (const address of await this.owners(uri)) {
      try {
        await admit?.(address);
        return { address, answer: await request(address.server, method, Json.of({ uri: address.uri }), caller) };
      } catch (error) {
        firstError ??= error;
        if (caller.cancellation.reason) break;
      }
    }
    throw (
      firstError ??
      new RpcError(RESOURCE_NOT_FOUND, `No server has the resource ${uri}. See resources/list.`).with({ data: { uri } })
    );
  }

  private merged(list: "resources" | "resourceTemplates", key: "uri" | "uriTemplate"): Record<string, unknown>[] {
    const seen = new Set<unknown>();
    return this.servers().flatMap((server) =>
      (server.list(list) ?? []).map((item) => {
        const uri = `${item[key]}`;
        const owner = KEPT_SCHEME.test(uri) ? this.claimed(uri)?.server : undefined;
        if (seen.has(uri) || (owner && owner !== server)) return { ...item, [key]: aliasOf(server, uri) };
        seen.add(uri);
        return item;
      }),
    );
  }
}

export function aliasOf(server: Server, uri: string): string {
  if (KEPT_SCHEME.test(uri)) return uri.replace(KEPT_SCHEME, `$&facade.${server.naming.slug}/`);
  return `facade://${server.naming.slug}/${uri}`;
}

function listerOf(servers: readonly Server[], uri: string): Server | undefined {
  return servers.find(
    (server) =>
      server.list("resources")?.some((resource) => resource.uri === uri) ||
      server.list("resourceTemplates")?.some((template) => template.uriTemplate === uri),
  );
}

/** How likely an unlisted URI is to be the server's: by its templates, else its schemes, else by its being in use. */
function fitOf(server: Server, uri: string): number {
  const templates = server.list("resourceTemplates") ?? [];
  const byTemplate = templates.reduce((best, { uriTemplate }) => Math.max(best, templateFit(uriTemplate, uri)), 0);
  if (byTemplate > 0) return 2 + byTemplate;
  const scheme = uri.slice(0, uri.indexOf(":") + 1);
  if (scheme && server.list("resources")?.some((resource) => resource.uri.startsWith(scheme))) return 2;
  return server.instance?.link.running?.profile.capabilities.resources ? 1 : 0;
}
