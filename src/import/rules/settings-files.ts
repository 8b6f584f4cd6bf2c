import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JsonNode } from "../../config/jsonc.ts";
import { readDocument } from "../files/document.ts";
import { filesAt } from "./mentions.ts";

/** Parses the files that exist. */
export function parseFiles(files: string[]): JsonNode[] {
  return files.filter(existsSync).map((file) => readDocument(file).root);
}

/** The paths that exist, of each name in each folder. */
export function pathsIn(folders: string[], ...names: string[]): string[] {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(existsSync);
}

/** The TOML files at any depth below these paths. */
export function parseTomlAt(paths: string[]): JsonNode[] {
  return parseFiles(paths.flatMap(filesAt).filter((file) => file.endsWith(".toml")));
}
