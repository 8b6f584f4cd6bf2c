import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { ConfigError } from "../config/error.ts";
import { type JsonNode, member } from "../config/jsonc.ts";
import { absolutePath, type Origin } from "../config/origin.ts";
import { childrenAt, type Document, nodeAt, readDocument, readOrEmpty } from "./files/document.ts";
import { HOSTS, type Host, OTHER_HOST } from "./hosts.ts";
import type { Rewrite } from "./journal.ts";

/** One file of one host. */
export interface Source {
  host: Host;
  document: Document;
  /** Whether its servers are to be moved. The other files are read only for their gateway entries and projects. */
  isChosen: boolean;
}

export interface Choice {
  hosts: Host[];
  from: string | undefined;
}

/** The hosts' files and those that earlier imports wrote to, each once, and why any of the chosen ones could not be read. */
export function findSources(
  { hosts, from }: Choice,
  origin: Origin,
  rewrites: Rewrite[] = [],
): { sources: Source[]; problems: string[] } {
  const sources: Source[] = from === undefined ? [] : [namedSource(absolutePath(from, origin), hosts[0], origin)];
  const problems: string[] = [];
  for (const host of [...HOSTS, OTHER_HOST]) {
    let isChosen = from === undefined && (hosts.length === 0 || hosts.includes(host));
    const own = host.files(origin).filter((file) => existsSync(file) || host.runsWithout?.(file));
    const earlier = rewrites.filter((rewrite) => rewrite.host === host.id).map(({ file }) => file);
    for (const file of [...own, ...earlier.filter(existsSync)]) {
      if (sources.some(({ document }) => isSameFile(document.file, file))) continue;
      isChosen &&= own.includes(file);
      try {
        const document = readOrEmpty(file);
        sources.push({ host, document, isChosen });
        if (host.mergesFiles && entriesOf(host, document.root).length > 0) isChosen = false;
      } catch (error) {
        if (isChosen) problems.push(fileProblem(error));
      }
    }
  }
  const inVariant = (source: Source): Source => ({
    ...source,
    host: { ...source.host, ...source.host.variant?.(origin) },
  });
  return { sources: sources.map(inVariant), problems };
}

/** The working folder, and those that Claude Code and Codex remember. */
export function findProjects(sources: Source[], origin: Origin): string[] {
  const remembered = sources.flatMap(({ document }) => childrenAt(document.root, "projects").map(({ key }) => key));
  const named = sources.flatMap(({ host, document }) => projectOf(host, document.file, origin) ?? []);
  const folders = new Set([origin.cwd, ...named, ...remembered].map((folder) => resolve(origin.cwd, folder)));
  return [...folders].filter((folder) => existsSync(folder) && !isSameFile(folder, origin.userHome));
}

/** The entries that a host has in projects, beside those in the source itself. */
export function projectEntries({ host, document }: Source, projects: string[]): JsonNode[] {
  const files = projects.flatMap((project) => host.projectFiles.map((name) => join(project, name))).filter(existsSync);
  return [
    ...childrenAt(document.root, "projects").flatMap((project) => childrenAt(project, "mcpServers")),
    ...files
      .filter((file) => !isSameFile(file, document.file))
      .flatMap((file) => entriesOf(host, readDocument(file).root)),
  ];
}

export function sectionOf({ sections }: Host, root: JsonNode): string[] {
  // A server may have the name of a section, such as "servers".
  const isSection = (node: JsonNode | undefined): boolean =>
    node?.type === "object" && member(node, "type")?.type !== "string";
  return sections.find((path) => isSection(nodeAt(root, path))) ?? sections.at(-1) ?? [];
}

/** The servers' entries in a file. If two have the same name, the last counts, as it does for the host. */
export function entriesOf(host: Host, root: JsonNode): JsonNode[] {
  const section = nodeAt(root, sectionOf(host, root));
  return section?.type === "object" ? [...new Map(section.children.map((node) => [node.key, node])).values()] : [];
}

/** The folder of the project that a file belongs to, if it is a project's. */
export function projectOf(host: Host, file: string, origin: Origin): string | undefined {
  const name = host.projectFiles.find((each) => file.replaceAll("\\", "/").endsWith(`/${each}`));
  return name && !host.files(origin).some((own) => isSameFile(own, file)) ? file.slice(0, -name.length) : undefined;
}

export function isUserLevel({ host, document }: Source, origin: Origin): boolean {
  return host.files(origin).some((own) => own === document.file || isSameFile(own, document.file));
}

/** Only the native call knows that `c:\users` is `C:\Users`. */
export function isSameFile(first: string, second: string): boolean {
  return existsSync(first) && existsSync(second) && realpathSync.native(first) === realpathSync.native(second);
}

/** What is wrong with a file. Any other error is a fault of the program, and is thrown on. */
export function fileProblem(error: unknown): string {
  if (error instanceof ConfigError || (error instanceof Error && "syscall" in error)) return error.message;
  throw error;
}

function namedSource(file: string, named: Host | undefined, origin: Origin): Source {
  if (!existsSync(file)) throw new ConfigError(`${file}: no such file`);
  const document = readDocument(file);
  const shaped = HOSTS.filter((host) => entriesOf(host, document.root).length > 0);
  const host =
    named ??
    HOSTS.find((each) => each.files(origin).some((own) => isSameFile(own, file)) || projectOf(each, file, origin)) ??
    (shaped.length === 1 ? shaped[0] : undefined) ??
    OTHER_HOST;
  if (!nodeAt(document.root, sectionOf(host, document.root))) {
    throw new ConfigError(`${file} has no "${sectionOf(host, document.root).join(".")}", where servers would be`);
  }
  return { host, document, isChosen: true };
}
