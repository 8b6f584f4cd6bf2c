import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JsonNode } from "../../config/jsonc.ts";
import { readDocument } from "../files/document.ts";

/** The contents of those of the files that are there. */
export function roots(files: string[]): JsonNode[] {
  return files.filter(existsSync).map((file) => readDocument(file).root);
}

/** Each name in each folder, where it is there. */
export function below(folders: string[], ...names: string[]): string[] {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(existsSync);
}
