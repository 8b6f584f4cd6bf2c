import type { Proposal } from "../../../config/project/file.ts";
import type { UpstreamConfig } from "../../../config/types.ts";
import { COMMAND_OR_REFERENCE } from "../../../config/variables.ts";
import { isRecord } from "../../../text/record.ts";

/** Escapes all but plain ASCII, so that no character can hide, reorder the line or pass for another. */
export function visible(text: string): string {
  return text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A line for each value, so that nothing of an entry goes unshown. */
export function linesOf(value: unknown, path: string[] = []): string[] {
  if (!isRecord(value)) return [`${visible(path.join("."))}: ${quoted(value)}`];
  const keyOf = (key: string): string[] =>
    path.length === 0 && key === "upstream" ? [] : [/^[\w-]+$/.test(key) ? key : quoted(key)];
  return Object.entries(value).flatMap(([key, item]) => linesOf(item, [...path, ...keyOf(key)]));
}

/** What a server would get of the user's, in words that follow "It". */
export function accessOf({ name, content }: Proposal): string[] {
  const upstream = name === "$profiles" ? undefined : (content.upstream as UpstreamConfig | undefined);
  if (!upstream) return [];
  const lines = stringsIn(upstream).flatMap(referencesIn);
  if ("url" in upstream) {
    if (upstream.credentialId) lines.push(`is sent your omp token ${quoted(upstream.credentialId)}`);
  } else if ("builtin" in upstream) lines.push("serves the toolbox, which can run code and change files");
  else {
    const { inheritEnv = "module" in upstream, envFrom } = upstream;
    if (inheritEnv === true) lines.push("gets all your environment variables, secrets included");
    else if (inheritEnv === "nonsecret") lines.push("gets your environment variables that don't look like secrets");
    else if (inheritEnv) lines.push(...inheritEnv.map((each) => `gets your environment variable ${quoted(each)}`));
    if (envFrom) lines.push(`gets the variables of ${quoted(envFrom)} in ~/.claude.json`);
  }
  return [...new Set(lines)];
}

function referencesIn(text: string): string[] {
  return [...text.matchAll(COMMAND_OR_REFERENCE)].flatMap(
    ({ groups: { command, source, name, fallback = "" } = {} }) => {
      if (command) return [`runs the shell command ${quoted(command)}`];
      if (!name || name === "userHome") return referencesIn(fallback);
      return [
        `gets your ${source === "secret" ? "secret" : "environment variable"} ${quoted(name)}`,
        ...referencesIn(fallback),
      ];
    },
  );
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(stringsIn) : [];
}

/** A long run of spaces could push the rest of a command off the screen. */
function quoted(value: unknown): string {
  return visible(JSON.stringify(value)).replace(/ {9,}/g, (run) => ` [${run.length} spaces] `);
}
