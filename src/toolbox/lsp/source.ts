import { readFileSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { LRUCache } from "lru-cache";
import type { Position } from "vscode-languageserver-protocol";
import { expandHome } from "../../config/origin.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { checkReadable, realPath } from "../access.ts";
import type { FileTree, FileVersion } from "./tree.ts";

export const MAX_BYTES: number = 16 * 1024 * 1024;
const BOM: Buffer = Buffer.from("\ufeff");

/** A file as it is on disk now. */
export interface Source {
  path: string;
  uri: string;
  text: string;
  hasBom: boolean;
  /** Kept by `sourceLines`. */
  lines?: string[];
}

const recentSources = new LRUCache<FileVersion, Source>({
  maxSize: MAX_BYTES,
  sizeCalculation: ({ text }) => text.length + 1,
});

/** The real path of a file or directory that a user named. */
export async function locate(name: string, context: ToolContext, kind: "file" | "directory"): Promise<string> {
  const path = resolve(await context.project(), expandHome(name, context.origin.userHome));
  await checkReadable(path, context);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`The ${kind} ${path} does not exist`);
  if (kind === "file" ? !stats.isFile() : !stats.isDirectory()) throw new Error(`${path} is not a ${kind}`);
  return realpathSync.native(path);
}

export function readSource(path: string): Source {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error(`${path} is not a file`);
  if (stats.size > MAX_BYTES) throw new Error(`${path} is over ${MAX_BYTES / 1024 / 1024} MiB, the limit for a source`);
  return sourceOf(path, readFileSync(path));
}

export function sourceOf(path: string, bytes: Uint8Array): Source {
  // The decoder drops a BOM, which editors don't count as a character.
  return { path, uri: uriOf(path), text: new TextDecoder().decode(bytes), hasBom: BOM.equals(bytes.subarray(0, 3)) };
}

/** A file's text, which is read only if the tree has seen it change. Undefined if it cannot be read. */
export function sourceIn(tree: FileTree, path: string): Source | undefined {
  const version = tree.files.get(path);
  try {
    // An import can lead a language server into the gateway's home.
    if (!version && tree.isPrivate(realPath(path))) return undefined;
    const source = (version && recentSources.get(version)) ?? readSource(path);
    if (version) recentSources.set(version, source);
    return source;
  } catch {
    // A location can be inside an archive, or in a file that the server makes up.
    return undefined;
  }
}

export function sourceLines(source: Source): string[] {
  source.lines ??= linesOf(source.text);
  return source.lines;
}

/** The protocol's position for a line from 1 and a character from 0, once it is known to lie in the file. */
export function positionIn(source: Source, line: number, character: number): Position {
  const { path } = source;
  const lines = sourceLines(source);
  const length = lines[line - 1]?.length;
  if (length === undefined) {
    throw new Error(
      `Line ${line} is past the end of ${path}, whose last line is ${lines.length - +!lines.at(-1) || 1}`,
    );
  }
  // A printed column counts from 1, so the end of a line is printed as one more than its length.
  if (character > length + 1) {
    throw new Error(
      `Character ${character} is past the end of line ${line} of ${path}, which has ${length} characters`,
    );
  }
  return { line: line - 1, character: Math.min(character, length) };
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

/** Servers escape URIs in their own ways, and spell a drive in either case, so only paths can be compared. */
export function pathOf(uri: string): string {
  return uri.startsWith("file:") ? fileURLToPath(uri).replace(/^[a-z]:/, (drive) => drive.toUpperCase()) : uri;
}
