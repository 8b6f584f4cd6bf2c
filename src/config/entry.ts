import { membersOf, readFields, unknownKey } from "./fields.ts";
import { type JsonNode, LocatedError, member } from "./jsonc.ts";
import {
  BUILTIN_LANGUAGES,
  type EntrySettings,
  entryFields,
  languageServerFields,
  oauthFields,
  upstreamFields,
} from "./schema.ts";
import type { LanguageServers, UpstreamConfig } from "./types.ts";

/** One server as its entry gives it, before defaults. */
export interface ParsedEntry {
  upstream: UpstreamConfig;
  settings: EntrySettings;
  warnings: string[];
}

export const UPSTREAM_KINDS = Object.keys(upstreamFields) as (keyof typeof upstreamFields)[];
export const UPSTREAM_KEYS = [...Object.values(upstreamFields).flatMap(Object.keys), "oauth", "languageServers"];

/** Reads an entry in our own form: settings beside an `upstream`. Any unknown key is a mistake. */
export function readEntry(node: JsonNode): ParsedEntry {
  const settings = readFields(membersOf(node), entryFields, ["upstream"]);
  const upstream = member(node, "upstream");
  if (!upstream)
    throw new LocatedError(node, 'the entry needs an "upstream", such as {"command": "..."} or {"url": "..."}');
  return { upstream: readUpstream(upstream), settings, warnings: [] };
}

export function readUpstream(node: JsonNode): UpstreamConfig {
  const members = membersOf(node);
  const [kind, second] = UPSTREAM_KINDS.filter((key) => member(node, key));
  if (second) throw new LocatedError(node, `an upstream has either "${kind}" or "${second}", not both`);
  if (!kind) {
    const unknown = members.find(({ key }) => !UPSTREAM_KEYS.includes(key));
    if (unknown) throw unknownKey(unknown, UPSTREAM_KEYS);
    throw new LocatedError(node, `an upstream needs one of ${UPSTREAM_KINDS.join(", ")}`);
  }
  // The key that picked the table is the only one that its type requires.
  const nested = kind === "url" ? ["oauth"] : kind === "builtin" ? ["languageServers"] : [];
  const upstream = readFields(members, upstreamFields[kind], nested) as UpstreamConfig;
  const servers = member(node, "languageServers");
  if (servers) return { builtin: "toolbox", languageServers: readLanguageServers(servers) };
  const oauth = member(node, "oauth");
  return oauth ? { ...upstream, oauth: readFields(membersOf(oauth), oauthFields) } : upstream;
}

function readLanguageServers(node: JsonNode): LanguageServers {
  const entries = membersOf(node).map((child) => {
    const server = readFields(membersOf(child), languageServerFields);
    if (BUILTIN_LANGUAGES.includes(child.key) || (server.command && server.extensions?.length))
      return [child.key, server];
    const known = `the built-in languages are ${BUILTIN_LANGUAGES.join(", ")}`;
    throw new LocatedError(
      child,
      `the new language ${JSON.stringify(child.key)} needs "command" and "extensions"; ${known}`,
    );
  });
  return Object.fromEntries(entries);
}
