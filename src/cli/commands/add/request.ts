import { statSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { readEntry } from "../../../config/entry.ts";
import { LocatedError, parseJsonc } from "../../../config/jsonc.ts";
import type { HttpConfig, StdioConfig } from "../../../config/types.ts";
import { render } from "../../../import/template.ts";
import type { Entry } from "../../../import/translate.ts";
import { type CommandInput, UsageError } from "../../command.ts";
import { askHidden, readInput } from "../../terminal/input.ts";
import { note } from "../../terminal/output.ts";
import { type Draft, readSnippet } from "./snippet.ts";

export type NamedDraft = Draft & { name: string };

const VARIABLE = /^([A-Za-z_][\w.-]*)=(.*)$/s;
const HEADER = /^([\w!#$%&'*+.^`|~-]+):\s*(.*)$/s;
const TRANSPORTS = ["stdio", "http", "sse"];

/** The servers that the command line asks for. `root` is the project's, if they are for a project. */
export async function readRequest(input: CommandInput, root: string | undefined): Promise<NamedDraft[]> {
  const { args, options, origin } = input;
  const strings = (option: string): string[] => (options[option] ?? []) as string[];
  const [variables, headers, words] = [strings("env"), strings("header"), [] as string[]];
  // One -e or -H may be followed by several values, and a command by its own arguments.
  for (const arg of args) {
    const isUrl = isAddress(words[1] ?? "");
    if (words.length < 2 && VARIABLE.test(arg)) variables.push(arg);
    else if (headers.length > 0 && (words.length < 2 || isUrl) && HEADER.test(arg) && !isAddress(arg))
      headers.push(arg);
    else words.push(arg);
  }
  const [first, target, ...rest] = words;
  const isPiped = (first === "-" && target === undefined) || (target === "-" && rest.length === 0);
  if (!isPiped && (target === undefined || first === "-"))
    throw new UsageError("give a name and then a command or an address, or - to read a snippet");
  if (isPiped && process.stdin.isTTY) note("Paste the snippet, then press Ctrl+D.");
  const snippet = isPiped ? await readInput() : /^\s*\{/.test(target ?? "") && rest.length === 0 ? target : undefined;
  const drafts =
    snippet === undefined
      ? [{ name: first, entry: { upstream: upstreamOf(target ?? "", rest, input) }, warnings: [] }]
      : chosen(readSnippet(snippet, origin.env), first === "-" ? undefined : first);
  if (drafts.length > 1 && variables.length + headers.length > 0)
    throw new UsageError("the snippet has several servers; name the one that -e or -H is for");

  for (const { entry } of drafts) {
    if ("command" in entry.upstream) anchorPaths(entry.upstream, origin.cwd, root);
    await addOptions(entry.upstream, variables, headers, input);
    validate(entry);
  }
  return drafts.map(({ name, ...draft }) => {
    if (name === undefined) throw new UsageError("the snippet names no server, so give a name: mcp-facade add NAME -");
    return { ...draft, name };
  });
}

/** A name picks one of several servers, or renames the only one. */
function chosen(drafts: Draft[], name: string | undefined): Draft[] {
  if (name === undefined) return drafts;
  const draft = drafts.length === 1 ? drafts[0] : drafts.find((each) => each.name === name);
  if (!draft) throw new UsageError(`the snippet has no "${name}", but ${drafts.map((each) => each.name).join(", ")}`);
  return [{ ...draft, name }];
}

function isAddress(word: string): boolean {
  return /^https?:\/\//i.test(word);
}

function upstreamOf(target: string, args: string[], { options }: CommandInput): StdioConfig | HttpConfig {
  const transport = `${options.transport ?? (isAddress(target) ? "http" : "stdio")}`.replace(/^streamable-?/, "");
  if (!TRANSPORTS.includes(transport)) throw new UsageError(`--transport takes ${TRANSPORTS.join(", ")}`);
  if (transport === "stdio") return { command: target, ...(args.length > 0 && { args }) };
  if (args.length > 0) throw new UsageError("an address takes no arguments; give each header with -H");
  return { url: target, ...(transport === "sse" && { transport }) };
}

async function addOptions(
  upstream: StdioConfig | HttpConfig,
  variables: string[],
  headers: string[],
  { options, origin }: CommandInput,
): Promise<void> {
  const { "client-id": clientId, "client-secret": hasSecret, "callback-port": port } = options;
  if ("command" in upstream) {
    if (headers.length > 0 || clientId || hasSecret || port)
      throw new UsageError("headers and OAuth options are for a server with an address, and this one has a command");
    if (variables.length > 0) upstream.env = { ...upstream.env, ...pairs(variables, VARIABLE, "-e takes KEY=VALUE") };
    return;
  }
  if (variables.length > 0) throw new UsageError("-e is for a server with a command; for a header, use -H");
  if (headers.length > 0) {
    const given = pairs(headers, HEADER, '-H takes "Name: value"');
    const isReplaced = (name: string): boolean =>
      Object.keys(given).some((each) => each.toLowerCase() === name.toLowerCase());
    const kept = Object.entries(upstream.headers ?? {}).filter(([name]) => !isReplaced(name));
    upstream.headers = { ...Object.fromEntries(kept), ...given };
  }
  if (clientId) upstream.oauth = { ...upstream.oauth, clientId: `${clientId}` };
  if (port) upstream.oauth = { ...upstream.oauth, callbackPort: Number(port) };
  if (hasSecret) {
    const secret = origin.env.MCP_CLIENT_SECRET || (await askHidden("Client secret (hidden):"));
    if (!secret) throw new UsageError("--client-secret takes its value from a prompt or from $MCP_CLIENT_SECRET");
    upstream.oauth = { ...upstream.oauth, clientSecret: render([secret]) };
  }
}

/** Parses `KEY=VALUE` or `Name: value` items. The error quotes none of them, since a value may be a secret. */
function pairs(items: string[], pattern: RegExp, usage: string): Record<string, string> {
  return Object.fromEntries(
    items.map((item) => {
      const [, key, value] = pattern.exec(item) ?? [];
      if (key === undefined) throw new UsageError(usage);
      return [key, value];
    }),
  ) as Record<string, string>;
}

/**
 * Rewrites relative paths. They were typed for this folder, but the server will start in any window's folder, or in its
 * project's root.
 */
function anchorPaths(upstream: StdioConfig, cwd: string, root: string | undefined): void {
  const anchored = (path: string): string =>
    root === undefined ? resolve(cwd, path) : `./${relative(root, resolve(cwd, path)).replaceAll(sep, "/")}`;
  const isRelative = (path: string): boolean => !isAbsolute(path) && !/^[~$-]/.test(path);
  if (isRelative(upstream.command) && /^[^\s]*[\\/]/.test(upstream.command))
    upstream.command = anchored(upstream.command);
  if (upstream.cwd !== undefined) {
    if (isRelative(upstream.cwd)) upstream.cwd = anchored(upstream.cwd);
    return;
  }
  // "." stands for the window's own project, and a bare word is a file only if it looks like one.
  const isPath = (arg: string): boolean => {
    try {
      return statSync(resolve(cwd, arg)).isFile() ? /[./\\]/.test(arg) : /^\.\.?[\\/]./.test(arg);
    } catch {
      return false;
    }
  };
  if (upstream.args) upstream.args = upstream.args.map((arg) => (isRelative(arg) && isPath(arg) ? anchored(arg) : arg));
}

function validate(entry: Entry): void {
  try {
    readEntry(parseJsonc(JSON.stringify(entry), ""));
  } catch (error) {
    throw error instanceof LocatedError ? new UsageError(error.reason) : error;
  }
}
