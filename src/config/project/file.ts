import { realpathSync } from "node:fs";
import { dirname, sep } from "node:path";
import { digestOf } from "../../text/digest.ts";
import { clipped } from "../../text/line.ts";
import { isRecord } from "../../text/record.ts";
import { readEntry } from "../entry.ts";
import { ConfigError } from "../error.ts";
import { membersOf, readFields } from "../fields.ts";
import { isUnwrapped, readHostEntry } from "../host-entry.ts";
import { type JsonNode, LocatedError, member, readText, remarkAt } from "../jsonc.ts";
import { type Layout, readLayout, readProfiles } from "../layout.ts";
import { isDisabled } from "../load.ts";
import { FACADE } from "../names.ts";
import { type EntrySettings, ruleFields, type Settings, settingFields } from "../schema.ts";
import { startsGateway } from "../self-entry.ts";
import type { Profile, UpstreamConfig } from "../types.ts";
import type { Version } from "./trust.ts";

/** A project's file as written. Nothing in it has been expanded, opened or run. */
export interface ProjectFile {
  path: string;
  defaults: Settings;
  profiles: Map<string, Profile>;
  /** By name in lower case. */
  entries: Map<string, ProjectEntry>;
  /** All that does nothing until it is trusted, by the entry's name or as `$profiles`. */
  proposals: Map<string, Proposal>;
}

export type ProjectEntry = { name: string } & (
  | { is: "server"; upstream: UpstreamConfig; settings: EntrySettings }
  // An entry with no `upstream` is about the user's server of that name.
  | { is: "settings"; settings: Settings }
  | { is: "disabled" }
  | { is: "broken"; problem: string }
);

export interface Proposal extends Version {
  /** What the user is shown, which is also all that the digest is made from. */
  content: Record<string, unknown>;
}

/** A mistake quotes a key, and a model may be shown it before anyone has read the file. */
const PROBLEM_CHARS = 200;
const SERVER_NAME = /^[\w.-]{1,64}$/;

/** A link could make us read, and quote from, any file of the user's. */
export function readInsideProject(path: string): string {
  let isInside: boolean;
  try {
    isInside = realpathSync.native(path).startsWith(realpathSync.native(dirname(path)) + sep);
  } catch (error) {
    throw new ConfigError(`${path}: cannot be read (${(error as Error).message})`);
  }
  if (!isInside) throw new ConfigError(`${path}: it is a link to a file outside the project`);
  return readText(path);
}

/** Throws a ConfigError for a mistake at the top level. */
export function readProjectFile(root: JsonNode): ProjectFile {
  const layout = readLayout(root);
  const entries = new Map<string, ProjectEntry>();
  for (const node of layout.entries) {
    const entry = readProjectEntry(node, layout);
    const rival = entries.get(node.key.toLowerCase());
    if (rival && entry.is === "disabled") continue;
    const isTaken = rival && rival.is !== "disabled";
    entries.set(
      node.key.toLowerCase(),
      isTaken ? broken(node.key, new LocatedError(node, "the name comes twice")) : entry,
    );
  }
  const { defaults } = layout;
  const profiles = layout.profiles ? readProfiles(layout.profiles) : new Map<string, Profile>();
  const listing = [...profiles].flatMap(([name, { used }]) => (used.length > 0 ? [[name, { used }]] : []));
  const proposals = [...entries.values()].flatMap((entry) => proposalOf(entry.name, contentOf(entry, defaults)));
  proposals.push(...proposalOf("$profiles", Object.fromEntries(listing)));
  return {
    path: root.file,
    defaults,
    profiles,
    entries,
    proposals: new Map(proposals.map((each) => [each.name, each])),
  };
}

/** The settings that do more than take tools away. */
export function wideningOf(settings: Settings): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => !(key in ruleFields) && key !== "disabled"));
}

export function shortProblem({ place, reason }: LocatedError): string {
  return remarkAt(place, clipped(reason, PROBLEM_CHARS));
}

function readProjectEntry(node: JsonNode, { defaults, isHostFile }: Layout): ProjectEntry {
  const name = node.key;
  try {
    if (isDisabled(node, defaults)) return { name, is: "disabled" };
    const isWrapped = member(node, "upstream") !== undefined;
    if (!isWrapped && !isUnwrapped(node))
      return { name, is: "settings", settings: readFields(membersOf(node), settingFields, ["upstream"]) };
    const { upstream, settings } = isWrapped ? readEntry(node) : readHostEntry(node, isHostFile);
    if (!isProjectServerName(name))
      throw new LocatedError(
        node,
        `a project's server needs a name of up to 64 of a-z, 0-9, ".", "_" and "-", other than "${FACADE}"`,
      );
    if ("command" in upstream && startsGateway([upstream.command, ...(upstream.args ?? [])]))
      throw new LocatedError(node, "it starts mcp-facade, which would read this file and start itself without end");
    return { name, is: "server", upstream, settings };
  } catch (error) {
    if (error instanceof LocatedError) return broken(name, error);
    throw error;
  }
}

export function isProjectServerName(name: string): boolean {
  return SERVER_NAME.test(name) && name.toLowerCase() !== FACADE;
}

function broken(name: string, error: LocatedError): ProjectEntry {
  return { name, is: "broken", problem: shortProblem(error) };
}

function contentOf(entry: ProjectEntry, defaults: Settings): Proposal["content"] {
  if (entry.is === "server") return { upstream: entry.upstream, ...wideningOf(defaults), ...entry.settings };
  return entry.is === "settings" ? wideningOf(entry.settings) : {};
}

function proposalOf(name: string, content: Proposal["content"]): Proposal[] {
  return Object.keys(content).length > 0 ? [{ name, content, digest: digestOf([name, sorted(content)]) }] : [];
}

/** The order of keys is no change. */
function sorted(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return {
    members: Object.keys(value)
      .sort()
      .map((key) => [key, sorted(value[key])]),
  };
}
