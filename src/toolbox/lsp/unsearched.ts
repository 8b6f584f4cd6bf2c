import { existsSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import type { Location, Position } from "vscode-languageserver-protocol";
import { counted, firstFew } from "../../text/count.ts";
import { inSlices } from "../../time/slices.ts";
import { languageOf, TSSERVER } from "./languages.ts";
import { isBuildOutput } from "./project-files.ts";
import type { FileQuery } from "./query.ts";
import { linesOf, MAX_BYTES, pathOf } from "./source.ts";
import { projectFiles } from "./tsserver.ts";
import { repositoryOf } from "./workspace.ts";

const MAX_READ = 20_000;
const MAX_NAMED = 10;
const WORD = /[\p{ID_Continue}$]+/gu;

/**
 * A server finds uses in one project only, and says nothing of the package beside it or of tests that the project
 * leaves out. This gives the paragraph that names such files where they hold the symbol's name, or "".
 */
export async function unsearchedUses(query: FileQuery, position: Position, found: Location[]): Promise<string> {
  const name = wordAt(query.source.text, position);
  if (!name) return "";
  const answered = new Set(found.map(({ uri }) => pathOf(uri)));
  const others = (await unsearchedFiles(query)).filter((path) => !answered.has(path));
  const word = new RegExp(`(?<![\\w$])${name.replaceAll("$", "\\$&")}(?![\\w$])`);
  const matching: string[] = [];
  await inSlices(others.slice(0, MAX_READ), query.context.signal, (path) => {
    if (mentions(path, word)) matching.push(path);
  });
  const unread = others.length > MAX_READ ? ` ${others.length - MAX_READ} more there were not read.` : "";
  if (matching.length === 0 && !unread) return "";
  const where = `${counted(matching.length, "file")} outside the project that was searched`;
  return `\n\nThis may be incomplete: "${name}" also occurs in ${where}: ${firstFew(matching, MAX_NAMED)}.${unread}`;
}

async function unsearchedFiles({ server, source, context }: FileQuery): Promise<string[]> {
  const { root, spec, language } = server.launch;
  const project = spec === TSSERVER && (await projectFiles(server.client, source.path, context));
  const isIndexed = spec.indexedBy?.some((name) => existsSync(join(root, name))) ?? true;
  const isSearched = (path: string): boolean =>
    project ? project.has(path) : isIndexed && path.startsWith(root + sep);
  const repository = repositoryOf(root, context.origin);
  return [...server.snapshot.stamps.keys()].filter(
    (path) =>
      !isSearched(path) &&
      path !== source.path &&
      languageOf(path) === language &&
      !path.slice(repository.length).split(sep).some(isBuildOutput),
  );
}

function wordAt(text: string, { line, character }: Position): string | undefined {
  const words = [...(linesOf(text)[line] ?? "").matchAll(WORD)];
  return words.find(({ 0: word, index }) => index <= character && character <= index + word.length)?.[0];
}

function mentions(path: string, word: RegExp): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_BYTES && word.test(readFileSync(path, "utf8"));
  } catch {
    // Gone since the snapshot, or unreadable: no build can use it either.
    return false;
  }
}
