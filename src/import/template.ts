import { sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Environment } from "../config/origin.ts";
import { COMMAND_OR_REFERENCE } from "../config/variables.ts";

/** A string of a config is plain text and references. A secret's name starts with `secret:`, a command's with `exec:`. */
export type Part = string | { name: string; fallback?: Part[] };

/** How a config refers to variables. Each is a global pattern, whose groups say what was matched. */
export const SYNTAX = {
  none: /(?!)/g,
  unknown: /(?<foreign>\$\{)/g,
  claude: /\$\{(?<name>[A-Za-z_]\w*)(?::-(?<fallback>[^}]*))?\}/g,
  gemini: /\$(?<bare>[A-Za-z_]\w*)|\$\{(?<name>[A-Za-z_]\w*)(?::-(?<fallback>[^}]*))?\}/g,
  geminiOnWindows:
    /\$(?<bare>[A-Za-z_]\w*)|\$\{(?<name>[A-Za-z_]\w*)(?::-(?<fallback>[^}]*))?\}|%(?<percent>[A-Za-z_]\w*)%/g,
  editor: /\$\{(?:env:(?<name>[A-Za-z_]\w*)|(?<home>userHome)|(?<separator>pathSeparator|\/)|(?<foreign>[^}]+))\}/g,
  opencode: /\{(?:env:(?<name>[A-Za-z_]\w*)|(?<foreign>(?:file|env):[^}]+))\}/g,
  facade: COMMAND_OR_REFERENCE,
};

/** A reference that expands to nothing. It is put before a leading `~`, which the gateway would otherwise expand. */
export const EMPTY_REFERENCE = { name: "MCP_FACADE_UNSET", fallback: [] };

/** Why a server cannot be moved as it is. The message never quotes a value. */
export class CannotMoveError extends Error {}

/** `env` is needed only for a syntax with a bare `$NAME`. */
export function partsOf(text: string, syntax: RegExp, env: Environment = {}): Part[] {
  const parts: Part[] = [];
  let done = 0;
  for (const match of text.matchAll(syntax)) {
    parts.push(text.slice(done, match.index), partOf(match, syntax, env));
    done = match.index + match[0].length;
  }
  return joinText([...parts, text.slice(done)]);
}

/** The output of a shell command. */
export function commandPart(command: string): Part {
  const part = { name: `exec:${command}` };
  if (!isDeepStrictEqual(partsOf(render([part]), SYNTAX.facade), [part]))
    throw new CannotMoveError("its command for a value is empty, or has braces that do not pair up");
  return part;
}

/** Writes the parts in the gateway's syntax, and escapes what would read as a reference. */
export function render(parts: Part[]): string {
  return joinText(parts)
    .map((part, index, all) => {
      if (typeof part !== "string") return `\${${part.name}${part.fallback ? `:-${render(part.fallback)}` : ""}}`;
      const text = part.replaceAll("${", () => "$${");
      // Before a reference, a last `$` would read as its escape.
      return index < all.length - 1 ? text.replace(/\$+$/, (run) => `\${${EMPTY_REFERENCE.name}:-${run}}`) : text;
    })
    .join("");
}

/** Replaces each part of a string in the gateway's syntax, also within defaults. */
export function mapParts(text: string, change: (part: Part) => Part[]): string {
  const changeAll = (parts: Part[]): Part[] =>
    parts.flatMap((part) =>
      change(typeof part !== "string" && part.fallback ? { ...part, fallback: changeAll(part.fallback) } : part),
    );
  return render(changeAll(partsOf(text, SYNTAX.facade)));
}

/** A deep copy with every string replaced. `path` holds the keys that lead to it, `before` the one before it in a list. */
export function mapStrings<Value>(
  value: Value,
  change: (text: string, path: string[], before?: string) => string,
  path: string[] = [],
  before?: string,
): Value {
  if (typeof value === "string") return change(value, path, before) as Value;
  if (Array.isArray(value)) return value.map((item, at) => mapStrings(item, change, path, value[at - 1])) as Value;
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([key, item]) => [key, mapStrings(item, change, [...path, key])]);
  return Object.fromEntries(members);
}

function partOf(match: RegExpMatchArray, syntax: RegExp, env: Environment): Part {
  const { escaped, separator, home, foreign, bare, source = "env", fallback, ...groups } = match.groups ?? {};
  if (escaped) return "${";
  if (groups.command) return { name: `exec:${groups.command}` };
  if (separator) return sep;
  if (foreign) {
    const kind = /^(workspace[A-Za-z]*$|(input|file|command|config):)/.exec(foreign)?.[0].replace(":", ":…");
    throw new CannotMoveError(`it uses ${kind ? `\${${kind}}` : "a variable"}, which only its host can fill in`);
  }
  const variable = groups.name ?? bare ?? groups.percent ?? home;
  if (variable === undefined || (source !== "env" && source !== "secret")) return match[0];
  const name = source === "env" ? variable : `${source}:${variable}`;
  // The word may be a piece of a password, so the message does not quote it.
  if (bare && env[bare] === undefined) throw new CannotMoveError("it has a $ before a word that is not a set variable");
  // Such text is common in an encoded URL.
  if (groups.percent && env[variable] === undefined)
    throw new CannotMoveError("it has a %word% that is not a set variable");
  if (fallback === undefined) return { name };
  if (syntax !== SYNTAX.facade && fallback.includes("{"))
    throw new CannotMoveError("a variable's default holds a brace");
  return { name, fallback: partsOf(fallback, syntax === SYNTAX.facade ? syntax : SYNTAX.none) };
}

function joinText(parts: Part[]): Part[] {
  const joined: Part[] = [];
  for (const part of parts) {
    if (typeof part === "string" && typeof joined.at(-1) === "string") joined.push(joined.pop() + part);
    else if (part !== "") joined.push(part);
  }
  return joined;
}
