import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { ToolDefinition } from "../../src/wire/protocol.ts";
import { outsideData } from "./outside-data.ts";

export interface RecordedCatalog {
  /** The file's name, which serves as the server's. */
  server: string;
  source: { package: string; version: string; license: string };
  instructions: string | null;
  tools: ToolDefinition[];
}

/** Recorded `tools/list` answers of real servers. */
const folder: string | undefined = outsideData("catalogs");

export const hasCatalogs: boolean = folder !== undefined;

/** Every recorded catalog, by file name; none where the folder is absent. */
export function loadCatalogs(): RecordedCatalog[] {
  if (!folder) return [];
  const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
  return files.sort().map((file) => ({
    ...JSON.parse(readFileSync(join(folder, file), "utf8")),
    server: basename(file, ".json"),
  }));
}
