import { readFileSync, realpathSync, statSync } from "node:fs";
import { ConfigError } from "../../config/error.ts";
import type { JsonNode, Place } from "../../config/jsonc.ts";
import { walk } from "../../disk/walk.ts";
import { hostSpelling, keepIf, type Rule } from "./rule.ts";

/** Finds the servers that a line of text names, as a test for a server's name. */
export type Mention = (line: string) => ((server: string) => boolean) | undefined;

const MAX_FILES = 20_000;
const MAX_BYTES = 2 ** 20;
const SKIPPED = ["node_modules", ".git", ".venv", "__pycache__"];
const REASON = "this names it, and would stop matching";

export const DOUBLE_UNDERSCORE = prefixed("mcp__", "__");

/** Rules that keep each server that is named in these files, or in the files below these folders. */
export function mentionsIn(paths: string[], mention: Mention): Rule[] {
  return paths.flatMap(filesAt).flatMap((file) => {
    const text = readFileSync(file, "utf8");
    if (text.includes("\0")) return [];
    const lines = text.split("\n");
    // Below its front matter, Markdown tells the model of tools by name. A pattern there is only an example.
    const proseAt = file.endsWith(".md")
      ? lines.findIndex((line, index) => index > 0 && line.trim() === "---")
      : Infinity;
    return lines.flatMap((line, index) => {
      const read = index > proseAt ? line.replace(/(?<=mcp__)[^\w\s]\S*/g, "") : line;
      return ruleFor({ file, line: index + 1, column: 1 }, read, mention);
    });
  });
}

/** The same for the keys and strings in a part of a settings file. */
export function mentionsUnder(node: JsonNode | undefined, mention: Mention): Rule[] {
  if (!node) return [];
  const own = [node.key, node.text].flatMap((text) => ruleFor(node, text, mention));
  return [...own, ...node.children.flatMap((child) => mentionsUnder(child, mention))];
}

/** Names such as `mcp__github__get_issue`, and the globs and regular expressions that stand for them. */
export function prefixed(start: string, separator: string): Mention {
  return (line) => {
    const names = line
      .split(start)
      .slice(1)
      .map((rest) => /^[^\s"'`,]*/.exec(rest)?.[0] ?? "");
    if (names.length === 0) return undefined;
    return (server) => {
      const spellings = [server, hostSpelling(server), server.replace(/\W/g, "_")];
      return names.some((name) => spellings.some((spelling) => standsFor(name, spelling, separator)));
    };
  };
}

/** The bare name, for hosts whose hooks and agent files have it with no prefix. */
export function bareName(before: string, after: string): Mention {
  const pattern = new RegExp(`(?<=${before})[\\w.-]+(?=${after})`, "g");
  return (line) => {
    const words = line.match(pattern);
    return words ? (server) => words.some((word) => word.toLowerCase() === server.toLowerCase()) : undefined;
  };
}

/** A file, or those below a folder, following links. */
export function filesAt(path: string): string[] {
  const files: string[] = [];
  const seen = new Set<string>();
  /** Takes a file, or says whether this is a folder that has not been listed yet. */
  const visit = (next: string): boolean => {
    const stats = statSync(next, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= MAX_BYTES) files.push(next);
    if (!stats?.isDirectory() || seen.has(realpathSync(next))) return false;
    seen.add(realpathSync(next));
    return true;
  };
  let count = 0;
  for (const { path: next, dirent, enter } of visit(path) ? walk(path, null) : []) {
    if (++count > MAX_FILES) throw new ConfigError(`${path} holds more than ${MAX_FILES} files to look through`);
    if (!SKIPPED.includes(dirent.name) && visit(next)) enter(null);
  }
  return files;
}

function standsFor(name: string, server: string, separator: string): boolean {
  const rest = name.startsWith(server) ? name.slice(server.length) : undefined;
  if (rest !== undefined && (rest.startsWith(separator) || !/^[\w-]/.test(rest))) return true;
  const [, head = "", wildcard, tail = ""] = /^([\w-]*)(?:(\.[*+]|\*|\[|\\[wS]|\()(.*))?/.exec(name) ?? [];
  if (!wildcard || !server.startsWith(head)) return false;
  if (wildcard === "(" && !/^[^)]*[*+]/.test(tail)) return tail.includes(server.slice(head.length));
  // A pattern for every tool of every server goes on matching, now the gateway's.
  return head !== "" || /_[^|]*[A-Za-z]{2}/.test(tail.split("|")[0] ?? "") || /_\(/.test(tail);
}

function ruleFor(place: Place, text: string, mention: Mention): Rule[] {
  const names = mention(text);
  return names ? [keepIf(place, REASON, ({ key }) => names(key))] : [];
}
