import { SHORT_PREFIX_LENGTH } from "../config/profiles.ts";
import { shortFingerprint } from "../text/fingerprint.ts";
import type { ToolDefinition } from "../wire/protocol.ts";

/** Hosts add a prefix of their own, and model APIs stop at 64. */
const MAX_LISTED_LENGTH = 46;
export const SEPARATOR = "__";

/** How one server's tools are named. It depends on the config alone, so no catalog can rename another's tools. */
export interface Naming {
  server: string;
  /** The server's name as hosts can list it. */
  slug: string;
  /** False under `--server`, where names have no prefix. */
  prefixed: boolean;
  /** The prefixes of other servers that begin with ours. */
  longerPrefixes: string[];
  /** Names that belong to the gateway itself. */
  reserved: readonly string[];
}

export interface Named<Item> {
  item: Item;
  /** The name that is shown, and always works. */
  name: string;
  /** The name in `tools/list`: lower-case, short, and of characters that every host accepts. */
  listedName: string;
}

export type Tool = Named<ToolDefinition>;

/** The naming of each server, in the same order. */
export function namingsOf(servers: readonly string[], prefixed: boolean, reserved: readonly string[]): Naming[] {
  const safeNames = servers.map(safe);
  const nested = safeNames.filter((name) => `${name}_`.includes(SEPARATOR)).map((name) => name + SEPARATOR);
  return servers.map((server, index) => {
    const name = safeNames[index] as string;
    const shared = name !== server.toLowerCase() && safeNames.indexOf(name) !== safeNames.lastIndexOf(name);
    const slug = shared ? `${name}-${shortFingerprint(server)}` : name;
    const own = slug + SEPARATOR;
    const longerPrefixes = nested.filter((other) => other !== own && other.startsWith(own));
    return { server, slug, prefixed, reserved, longerPrefixes };
  });
}

/** Every way that a name of this server can begin, before the separator. */
export function prefixesOf({ server, slug }: Naming): string[] {
  return [...new Set([server.toLowerCase(), slug, slug.slice(0, SHORT_PREFIX_LENGTH)])];
}

/** The names of one server's tools or prompts, and the way back from a name. */
export class NameTable<Item extends { name: string }> {
  readonly entries: Named<Item>[];
  private byName: Map<string, Named<Item>[]> | undefined;

  constructor(
    private readonly naming: Naming,
    items: readonly Item[],
  ) {
    const slugs = items.map((item) => safe(item.name));
    const sharers = new Map<string, number>();
    for (const slug of slugs) sharers.set(slug, (sharers.get(slug) ?? 0) + 1);
    this.entries = items.map((item, index) => {
      const slug = slugs[index] as string;
      return nameItem(naming, item, slug, slug === item.name || sharers.get(slug) === 1);
    });
  }

  /** What a name can mean, with or without its prefix. More than one only if they differ in case alone. */
  find(name: string): Named<Item>[] {
    const found = this.index().get(name.toLowerCase()) ?? [];
    if (found.length < 2) return found;
    const prefix = this.naming.server + SEPARATOR;
    const bare = name.toLowerCase().startsWith(prefix.toLowerCase()) ? name.slice(prefix.length) : undefined;
    const exact =
      found.find((entry) => entry.name === name || entry.listedName === name) ??
      found.find((entry) => entry.item.name === bare) ??
      found.find((entry) => entry.item.name === name);
    return exact ? [exact] : found;
  }

  private index(): Map<string, Named<Item>[]> {
    if (this.byName) return this.byName;
    const byName = new Map<string, Named<Item>[]>();
    for (const entry of this.entries) {
      const bare = entry.item.name.toLowerCase();
      for (const key of new Set([bare, this.naming.server.toLowerCase() + SEPARATOR + bare, entry.listedName])) {
        byName.set(key, [...(byName.get(key) ?? []), entry]);
      }
    }
    this.byName = byName;
    return byName;
  }
}

function nameItem<Item extends { name: string }>(
  naming: Naming,
  item: Item,
  slug: string,
  ownsSlug: boolean,
): Named<Item> {
  const prefixed = naming.prefixed || isTaken(naming, slug);
  const plain = prefixed ? naming.slug + SEPARATOR + slug : slug;
  const taken = isTaken(naming, plain);
  let listedName = plain;
  if (taken || !ownsSlug || plain.length > MAX_LISTED_LENGTH) {
    const mark = `_${shortFingerprint(`${naming.server}\0${item.name}`)}`;
    const stem = prefixed ? naming.slug.slice(0, SHORT_PREFIX_LENGTH) + SEPARATOR + slug : slug;
    listedName = stem.slice(0, MAX_LISTED_LENGTH - mark.length) + mark;
  }
  const full = prefixed ? naming.server + SEPARATOR + item.name : item.name;
  // A name is shown at the start of a line and before a bracket, where these characters would blur it.
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
  return { item, listedName, name: taken || /^#|[\s()\0-\x1f\x7f-\x9f]/.test(full) ? listedName : full };
}

/** Whether a lower-case name belongs to someone else: a meta-tool, or a server whose name begins like ours. */
function isTaken({ reserved, longerPrefixes }: Naming, name: string): boolean {
  return reserved.includes(name) || longerPrefixes.some((prefix) => name.startsWith(prefix));
}

function safe(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9_-]/g, "_");
}
