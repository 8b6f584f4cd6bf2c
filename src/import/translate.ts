import { isAbsolute, join } from "node:path";
import { readHostEntry } from "../config/host-entry.ts";
import { type JsonNode, parseJsonc, plainValue } from "../config/jsonc.ts";
import type { Environment } from "../config/origin.ts";
import type { Settings } from "../config/schema.ts";
import type { HttpConfig, StdioConfig } from "../config/types.ts";
import { asValues } from "./entry-forms.ts";
import type { Values } from "./files/document.ts";
import type { Host } from "./hosts.ts";
import { CannotMoveError, EMPTY_REFERENCE, mapStrings, type Part, partsOf, render } from "./template.ts";

/** An entry of the gateway's config. */
export type Entry = { upstream: StdioConfig | HttpConfig } & Settings & { profiles?: string[] };

export interface Translation {
  /** It still holds its secrets as plain text. */
  entry: Entry;
  /** What the gateway needs of the host's environment to start it. */
  variables: string[];
}

/** The host's rules read these. */
const APPROVAL_KEYS = ["trust", "alwaysAllow", "autoApprove"];
/** They say where an entry came from, or how to show it. */
const IGNORED_KEYS = ["gallery", "version", "name", "icon", "$typeName", "supports_parallel_tool_calls"];

/** A host's entry in the gateway's form. It throws if the gateway would read it differently. */
export function translate(node: JsonNode, host: Host, env: Environment): Translation {
  const { variableHeaders = [], ...common } = commonForm(node, host);
  for (const key of [...APPROVAL_KEYS, ...IGNORED_KEYS]) delete common[key];

  const read = readHostEntry(parseJsonc(JSON.stringify(withoutEmpty(common)), ""), true);
  const unknown = read.warnings[0]?.match(/"[^"]*"/)?.[0];
  if (unknown) throw new CannotMoveError(`the gateway has nothing that stands for its ${unknown}`);
  if (!("command" in read.upstream || "url" in read.upstream))
    throw new CannotMoveError("it has no command and no URL");
  if (read.settings.allow?.some((tool) => tool !== "*" && /[*?(]/.test(tool))) {
    throw new CannotMoveError("its list of allowed tools has a pattern, which the gateway may read another way");
  }

  const variables = new Set<string>();
  const write = (parts: Part[]): string => {
    for (const part of parts)
      if (typeof part !== "string" && part !== EMPTY_REFERENCE && !part.name.includes(":")) variables.add(part.name);
    return render(parts);
  };
  const upstream = mapStrings(read.upstream, (text, [key, name = ""]) => {
    const indirect = key === "env" || key === "headers" ? host.indirectValue?.(text, name, env) : undefined;
    if (indirect) return write(indirect);
    const isPath = key === "command" || key === "cwd" || (key === "args" && host.expandsTilde);
    const keepsTilde = !isPath && /^~($|[\\/])/.test(text);
    return write([...(keepsTilde ? [EMPTY_REFERENCE] : []), ...partsOf(text, host.variables, env)]);
  });
  if ("command" in upstream) {
    anchorPaths(upstream);
    if (Array.isArray(upstream.inheritEnv)) for (const name of upstream.inheritEnv) variables.add(name);
    if (host.passesEnvironment) upstream.inheritEnv = host.withholdsSecrets ? "nonsecret" : true;
  } else {
    // With no transport named, the gateway tries this one first.
    if (upstream.transport === "http") delete upstream.transport;
    for (const [header, text, name] of variableHeaders as [string, string, string][]) {
      upstream.headers = { ...upstream.headers, [header]: write([text, { name }]) };
    }
  }
  variables.delete("userHome");
  return { entry: { upstream, ...withoutEmpty(read.settings) }, variables: [...variables] };
}

/** The entry with the keys that most hosts share, or the gateway's own. */
export function commonForm(node: JsonNode, host: Host): Values {
  if (node.type !== "object") throw new CannotMoveError("its entry is not an object");
  const written = plainValue(node) as Values;
  const { oauth, ...common } = host.toCommon?.(written) ?? written;
  const { enabled: _enabled, scopes, ...client } = asValues(oauth);
  common.oauth = withoutEmpty({ scope: Array.isArray(scopes) ? scopes.join(" ") : scopes, ...client });
  const [key = "", unitMs = 1] = host.timeout ?? [];
  const { [key]: timeout, ...rest } = common;
  return typeof timeout === "number" ? { ...rest, callTimeoutMs: Math.ceil(timeout * unitMs) } : common;
}

/** A host resolves a relative path against its working folder, but the gateway against its config's folder. */
function anchorPaths(upstream: StdioConfig): void {
  const isAnchored = (path: string): boolean => isAbsolute(path) || /^(~|\$\{)/.test(path);
  if (upstream.cwd === "." || upstream.cwd === "./") delete upstream.cwd;
  const { command, cwd } = upstream;
  if (cwd && !isAnchored(cwd)) throw new CannotMoveError("its working folder is relative to wherever its host runs");
  if (!/[\\/]/.test(command) || isAnchored(command)) return;
  if (!cwd) throw new CannotMoveError("its command is relative to wherever its host runs");
  upstream.command = isAbsolute(cwd) ? join(cwd, command) : `${cwd}/${command}`;
}

/** Drops empty members, except where empty has a meaning: no allowed tools, or `enabled: false`. */
function withoutEmpty<Members extends object>(members: Members): Members {
  const matters = ([key, value]: [string, unknown]): boolean =>
    !isEmpty(value) || (value !== undefined && /^(allow|enabled|include|tools$|compress$)/.test(key));
  return Object.fromEntries(Object.entries(members).filter(matters)) as Members;
}

function isEmpty(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}
