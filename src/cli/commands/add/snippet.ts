import { readEntry } from "../../../config/entry.ts";
import { ConfigError } from "../../../config/error.ts";
import { isUnwrapped, readHostEntry } from "../../../config/host-entry.ts";
import { type JsonNode, member, parseJsonc, plainValue } from "../../../config/jsonc.ts";
import type { Environment } from "../../../config/origin.ts";
import { documentOf, nodeAt } from "../../../import/files/document.ts";
import { HOSTS, type Host } from "../../../import/hosts.ts";
import { type Entry, translate } from "../../../import/translate.ts";

/** A server that is to be added. Its secrets are still plain text. */
export interface Draft {
  name: string | undefined;
  entry: Entry;
  warnings: string[];
  /** The values that the user gave for a key, token or password. */
  secrets?: string[];
}

/** The file name that an error in a snippet shows. */
const SOURCE = "snippet";
const SECTIONS = [
  ["mcpServers"],
  ["mcp", "servers"],
  ["mcp.servers"],
  ["servers"],
  ["context_servers"],
  ["mcp_servers"],
  ["mcp"],
];
/** The hosts whose entries have keys and variables of their own. */
const HOST_OF_SECTION = new Map([
  ["context_servers", "zed"],
  ["mcp_servers", "codex"],
  ["mcp", "opencode"],
]);
/** Strings and comments are matched first, so that only what stands between them is changed. */
const TOKEN =
  /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\/|[“„”][^“”"\n]*[“”"]|(?:\.{3}|…)[ \t]*,?|[^\S\r\n]|[\u200b-\u200d]/g;

/** The servers in a README's snippet: any host's whole file, a part of one, or one entry. */
export function readSnippet(pasted: string, env: Environment): Draft[] {
  const root = parseSnippet(pasted);
  if (isEntry(root)) return [draftOf(root, undefined, undefined, env)];
  const path = SECTIONS.find((each) => nodeAt(root, each)?.type === "object" && !isEntry(nodeAt(root, each)));
  const nodes = path ? (nodeAt(root, path)?.children ?? []) : root.children.filter(isEntry);
  if (nodes.length === 0)
    throw new ConfigError('the snippet has no server: expected an entry with a "command" or a "url"');
  const host = HOSTS.find(({ id }) => id === HOST_OF_SECTION.get(`${path}`));
  return nodes.map((node) => draftOf(node, root.type === "array" ? undefined : node.key, host, env));
}

function parseSnippet(pasted: string): JsonNode {
  const lines = pasted.replace(/\r\n?/g, "\n");
  // The lines before a fence stay as empty ones, so that a mistake has the line that it was pasted on.
  const fenced = /^[ \t]*(?:```|~~~).*\n([\s\S]*?)(?:^[ \t]*(?:```|~~~)|(?![\s\S]))/m.exec(lines);
  const body = fenced?.[1]?.trim()
    ? "\n".repeat(lines.slice(0, fenced.index).split("\n").length) + fenced[1]
    : lines.replace(/```\s*$/, "");
  if (/^\s*\[mcp_servers[.\]]/m.test(body)) return documentOf(`${SOURCE}.toml`, body).root;
  const text = body.replace(TOKEN, normalized).trimEnd();
  return parseJsonc(/^(\s|\/\/.*\n)*"/.test(text) ? `{${text}\n}` : text.replace(/[,;]$/, ""), SOURCE);
}

/** Web pages and word processors change quotes and spaces, and a README writes `...` for the user's other servers. */
function normalized(token: string): string {
  if (/^["/]/.test(token)) return token;
  return /^[“„”]/.test(token) ? `"${token.slice(1, -1)}"` : " ";
}

function isEntry(node: JsonNode | undefined): boolean {
  return Boolean(node && (isUnwrapped(node) || member(node, "upstream") || member(node, "command")?.type === "array"));
}

function draftOf(node: JsonNode, name: string | undefined, section: Host | undefined, env: Environment): Draft {
  const isList = member(node, "command")?.type === "array";
  const host = isList ? HOSTS.find(({ id }) => id === "opencode") : section;
  if (host) {
    const { entry } = translate(node, { ...host, passesEnvironment: false }, env);
    return { name, entry, warnings: [] };
  }
  const { upstream, settings, warnings } = member(node, "upstream") ? readEntry(node) : readHostEntry(node, true);
  if (!("command" in upstream || "url" in upstream))
    throw new ConfigError('only a server with a "command" or a "url" can be added');
  if (settings.deny?.length === 0) delete settings.deny;
  if (!settings.disabled) delete settings.disabled;
  const ownName = plainValue(member(node, "name") ?? node);
  return {
    name: name ?? (typeof ownName === "string" ? ownName : undefined),
    entry: { upstream, ...settings },
    warnings,
  };
}
