import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ToolDefinition } from "../../src/wire/protocol.ts";

export interface RecordedCatalog {
  /** The file's name, which serves as the server's. */
  server: string;
  source: { package: string; version: string; license: string };
  instructions: string | null;
  tools: ToolDefinition[];
}

/** Recorded `tools/list` answers of real servers. They are other people's data, so they live outside the project. */
export const catalogsFolder = fileURLToPath(new URL("../../../shared/catalogs", import.meta.url));

export const hasCatalogs = existsSync(catalogsFolder);

/** Every recorded catalog, by file name; none where the folder is absent. */
export function loadCatalogs(): RecordedCatalog[] {
  const files = hasCatalogs ? readdirSync(catalogsFolder).filter((file) => file.endsWith(".json")) : [];
  return files.sort().map((file) => ({
    ...JSON.parse(readFileSync(join(catalogsFolder, file), "utf8")),
    server: basename(file, ".json"),
  }));
}
