import { isSlipOf } from "../text/nearest.ts";
import { type ParsedEntry, readUpstream, UPSTREAM_KEYS, UPSTREAM_KINDS } from "./entry.ts";
import { membersOf, readFields, readValue, unknownKey } from "./fields.ts";
import { type JsonNode, LocatedError, member, remarkAt } from "./jsonc.ts";
import { type EntrySettings, entryFields, httpFields, oauthFields, settingFields, upstreamFields } from "./schema.ts";

const URL_KEYS = ["url", "httpUrl", "serverUrl"];
const TYPE_KEYS = ["type", "transport", "transportType"];
const ALLOW_KEYS = ["allow", "tools", "includeTools", "enabledTools", "enabled_tools", "allowedTools", "allowed_tools"];
const DENY_KEYS = ["deny", "excludeTools", "disabledTools", "disabled_tools", "blockedTools", "blocked_tools"];
/** Ignoring a misspelling of one of these would open a tool. */
const GUARD_KEYS = [...ALLOW_KEYS, ...DENY_KEYS, "confirm", "readOnly", "onChange", "disabled", "enabled", "profiles"];
/** What hosts have and we don't. They come along when an entry is pasted into our own file. */
const HOST_ONLY_KEYS = ["alwaysAllow", "autoApprove", "dev", "envFile", "gallery", "timeout", "trust", "version"];
const ENTRY_KEYS = [...UPSTREAM_KINDS, ...URL_KEYS];

/** Whether a value is an entry as hosts write them, with no `upstream` wrapper. */
export function isUnwrapped(node: JsonNode): boolean {
  return !member(node, "upstream") && ENTRY_KEYS.some((key) => member(node, key)?.type === "string");
}

/** Reads an entry with no `upstream` wrapper. Only in a host's own file may it have any key at all. */
export function readHostEntry(node: JsonNode, inHostFile: boolean): ParsedEntry {
  // Some hosts write null or "" for what is not set.
  const members = membersOf(node).filter(({ type, key, text }) => {
    return type !== "null" && !(type === "string" && text === "" && !GUARD_KEYS.includes(key));
  });
  const unread = new Set(members);
  const take = (keys: string[]): JsonNode[] =>
    members.filter((child) => keys.includes(child.key) && unread.delete(child));
  const ignored: JsonNode[] = [];

  const upstream = readUpstream({ ...node, children: upstreamMembers(node, take, ignored) });
  const settings = readSettings(take, ignored);
  for (const child of unread) {
    checkIgnorable(child, inHostFile);
    ignored.push(child);
  }
  const server = JSON.stringify(node.key);
  const warnings = ignored.map((child) =>
    remarkAt(child, `${JSON.stringify(child.key)} of server ${server} is ignored`),
  );
  return { upstream, settings, warnings };
}

/** Hands out the members with these keys, each only once. */
type Take = (keys: string[]) => JsonNode[];

/** The members that our own form would have inside `upstream`. */
function upstreamMembers(entry: JsonNode, take: Take, ignored: JsonNode[]): JsonNode[] {
  const [type, ...moreTypes] = take(TYPE_KEYS);
  const declared = type && transportOf(type);
  const conflict = moreTypes.find((other) => transportOf(other) !== declared);
  if (conflict) throw new LocatedError(conflict, `"${conflict.key}" contradicts "${type?.key}"`);

  const keys = declared === "stdio" ? ["command"] : declared ? URL_KEYS : ENTRY_KEYS;
  const [target, ...moreTargets] = take(keys);
  if (!target) throw new LocatedError(entry, `the entry needs one of ${[...new Set(keys)].join(", ")}`);
  const isUrl = URL_KEYS.includes(target.key);
  const rival = moreTargets.find(({ key, text }) => !(isUrl && URL_KEYS.includes(key) && text === target.text));
  if (rival) throw new LocatedError(rival, `an entry has either "${target.key}" or "${rival.key}", not both`);
  if (!isUrl) return [target, ...take(Object.keys(upstreamFields[target.key as keyof typeof upstreamFields]))];

  const members = [{ ...target, key: "url" }, ...take(Object.keys(httpFields))];
  const transport = declared ?? ([target, ...moreTargets].some(({ key }) => key === "httpUrl") ? "http" : undefined);
  if (transport) members.push({ ...target, type: "string", key: "transport", text: transport });
  for (const oauth of take(["oauth"])) {
    if (oauth.type !== "object") {
      ignored.push(oauth);
      continue;
    }
    const isOurs = ({ key }: JsonNode): boolean => Object.hasOwn(oauthFields, key);
    members.push({ ...oauth, children: oauth.children.filter(isOurs) });
    for (const child of oauth.children) if (!isOurs(child)) ignored.push({ ...child, key: `oauth.${child.key}` });
  }
  return members;
}

function transportOf(node: JsonNode): "stdio" | "http" | "sse" {
  const name = node.text.toLowerCase().replace(/[-_]/g, "");
  if (name === "stdio" || name === "local") return "stdio";
  if (name === "http" || name === "streamablehttp" || name === "remote") return "http";
  if (name === "sse") return "sse";
  throw new LocatedError(node, `"${node.key}" must be "stdio", "http" or "sse"`);
}

function readSettings(take: Take, ignored: JsonNode[]): EntrySettings {
  const denied = take(DENY_KEYS).flatMap((list) => readValue(list, settingFields.deny));
  const allowLists = take(ALLOW_KEYS).filter((list) => {
    // `tools` can also hold definitions or settings of tools, which filter nothing.
    const isFilter = list.key !== "tools" || ![list, ...list.children].some(({ type }) => type === "object");
    if (!isFilter) ignored.push(list);
    return isFilter;
  });
  const [allowed, second] = allowLists;
  if (second)
    throw new LocatedError(second, `"${allowed?.key}" and "${second.key}" both list the allowed tools; keep one`);

  const settings = readFields(take(Object.keys(entryFields)), entryFields);
  if (allowed) settings.allow = readValue(allowed, settingFields.allow);
  settings.deny = denied;
  for (const enabled of take(["enabled"])) settings.disabled ||= !readValue(enabled, settingFields.disabled);
  return settings;
}

function checkIgnorable(node: JsonNode, inHostFile: boolean): void {
  const upstreamKeys = [...UPSTREAM_KEYS, ...URL_KEYS];
  if (HOST_ONLY_KEYS.includes(node.key) || upstreamKeys.includes(node.key)) return;
  const guard = GUARD_KEYS.find((key) => isSlipOf(node.key, key));
  if (guard) throw unknownKey(node, [guard]);
  if (!inHostFile) throw unknownKey(node, [...new Set([...upstreamKeys, "type", ...Object.keys(settingFields)])]);
}
