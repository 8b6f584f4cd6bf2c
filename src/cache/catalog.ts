import { isRecord } from "../text/record.ts";
import type { Era, ServerCapabilities, ToolDefinition } from "../wire/protocol.ts";
import type { Place } from "./place.ts";

/** All that can make one server's catalog differ from itself. */
export interface Setting {
  /** A digest of what certainly matters: the user, the expanded upstream, its credentials and its target. */
  key: string;
  place: Place;
  /** The names of the capabilities that the server is offered, sorted. */
  offered: string[];
  /** A fingerprint of each variable that the server merely inherits. */
  variables: Record<string, string>;
}

/** The start of a catalog's file, which is enough to decide where it is valid. */
export interface CatalogHeader extends Setting {
  format: 2;
  /** The entry that fetched it. */
  entry: string;
  fetchedAt: number;
  askedForRoots: boolean;
  /** A fingerprint of each list that is known. That of the tools covers the instructions too. */
  digests: Partial<Record<ListName, string>>;
  /** The lists that name a folder of the place, and so are wrong in another worktree. */
  namingFolders: ListName[];
  /** Lists that the server never answered. Asking may have side effects, such as opening a login page. */
  hung?: ListName[] | undefined;
  /** Lists that it has answered with an error. */
  failed?: ListName[] | undefined;
}

/** All that a server offers, as it last said. The other lists arrive after the tools, and are absent until then. */
export interface Contents extends Partial<Lists> {
  era: Era;
  capabilities: ServerCapabilities;
  instructions?: string | undefined;
  version?: string | undefined;
  tools: ToolDefinition[];
}

export type Prompt = { name: string; [key: string]: unknown };
export type Resource = Prompt & { uri: string };
export type ResourceTemplate = Prompt & { uriTemplate: string };

export type Skill = { uri: string; resources?: unknown; [key: string]: unknown };

export interface Lists {
  tools: ToolDefinition[];
  prompts: Prompt[];
  resources: Resource[];
  resourceTemplates: ResourceTemplate[];
  skills: Skill[];
}
export type ListName = keyof Lists;
export const LIST_NAMES: readonly ListName[] = ["tools", "prompts", "resources", "resourceTemplates", "skills"];

const FRESH_MS = 7 * 24 * 60 * 60 * 1000;

/** The JSON of each large list, which was written in slices when the list was fetched. */
export const largeLists = new WeakMap<object, { bytes: Buffer; fingerprint: string }>();

export function catalogText(header: CatalogHeader, { era, ...rest }: Contents): string | Buffer {
  const large: Buffer[] = [];
  for (const name of LIST_NAMES) {
    const bytes = largeLists.get(rest[name] ?? rest)?.bytes;
    if (!bytes) continue;
    large.push(Buffer.from(`,"${name}":`), bytes);
    delete rest[name];
  }
  const text = JSON.stringify({ ...header, era, ...rest });
  return large.length === 0 ? text : Buffer.concat([Buffer.from(text.slice(0, -1)), ...large, Buffer.from("}")]);
}

/** The header is all that comes before `era`. Throws for a damaged one. */
export function parseHeader(start: Buffer): CatalogHeader | undefined {
  const header: CatalogHeader = JSON.parse(
    `${start.toString("utf8", 0, start.lastIndexOf(",", start.indexOf('"era":')))}}`,
  );
  const lists = [header.place.folders, header.place.projects, header.offered, header.namingFolders];
  return header.format === 2 && lists.every(Array.isArray) && header.variables && header.digests ? header : undefined;
}

/** Throws for a damaged file. */
export function parseContents(text: string): Contents {
  const contents: Contents = JSON.parse(text);
  const { era, capabilities, instructions = "", version = "", tools } = contents;
  const { prompts = [], resources = [], resourceTemplates = [], skills = [] } = contents;
  const isWhole =
    ["legacy", "modern"].includes(era) &&
    isRecord(capabilities) &&
    tools.every(({ inputSchema }) => isRecord(inputSchema)) &&
    [
      [instructions, version],
      tools.map(({ description }) => description ?? ""),
      [...tools, ...prompts, ...resources, ...resourceTemplates].map(({ name }) => name),
      [...resources, ...skills].map(({ uri }) => uri),
      resourceTemplates.map(({ uriTemplate }) => uriTemplate),
    ].every((texts) => texts.every((each) => typeof each === "string"));
  if (!isWhole) throw new Error("The catalog is damaged.");
  // The header is left out.
  const lists = LIST_NAMES.flatMap((name) => (contents[name] ? [[name, contents[name]]] : []));
  return {
    era,
    capabilities,
    instructions: contents.instructions,
    version: contents.version,
    tools,
    ...Object.fromEntries(lists),
  };
}

export function isRecent(fetchedAt: number): boolean {
  // A date far ahead would otherwise never expire.
  return Math.abs(Date.now() - fetchedAt) < FRESH_MS;
}
