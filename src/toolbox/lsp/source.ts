import { readFile, realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Position } from "vscode-languageserver-protocol";
import { expandHome } from "../../config/origin.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { checkReadable } from "../access.ts";

export const MAX_BYTES: number = 16 * 1024 * 1024;

/** A file as it is on disk now. */
export interface Source {
  path: string;
  uri: string;
  text: string;
}

/** The tools' way to name a place: lines from 1, characters from 0. */
export interface Place {
  file: string;
  line: number;
  character: number;
}

/** The real path of a file or directory that a user named. */
export async function locate(name: string, context: ToolContext, kind: "file" | "directory"): Promise<string> {
  const path = resolve(await context.project(), expandHome(name, context.origin.userHome));
  await checkReadable(path, context);
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Error(`The ${kind} ${path} does not exist`) : error;
  });
  if (kind === "file" ? !stats.isFile() : !stats.isDirectory()) throw new Error(`${path} is not a ${kind}`);
  return realpath(path);
}

export async function readSource(path: string): Promise<Source> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error(`${path} is not a file`);
  if (stats.size > MAX_BYTES) throw new Error(`${path} is over ${MAX_BYTES / 1024 / 1024} MiB, the limit for a source`);
  // The decoder drops a BOM, which editors don't count as a character.
  return { path, uri: uriOf(path), text: new TextDecoder().decode(await readFile(path)) };
}

/** The protocol's position, once it is known to lie in the file. */
export function positionIn({ path, text }: Source, line: number, character: number): Position {
  const lines = linesOf(text);
  const length = lines[line - 1]?.length;
  if (length === undefined) {
    throw new Error(
      `Line ${line} is past the end of ${path}, whose last line is ${lines.length - +!lines.at(-1) || 1}`,
    );
  }
  if (character > length) {
    throw new Error(
      `Character ${character} is past the end of line ${line} of ${path}, which has ${length} characters`,
    );
  }
  return { line: line - 1, character };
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
