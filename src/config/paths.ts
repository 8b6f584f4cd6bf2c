import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { absolutePath, type Origin } from "./origin.ts";

export const CONFIG_NAME = "facade.servers.json";

/**
 * The config's absolute path. A named file is returned even if it is missing, so that reading it fails.
 * The working directory is never searched: opening a cloned repository must not run its commands.
 */
export function findConfig(explicit: string | undefined, origin: Origin): string | undefined {
  const named = explicit ?? (origin.env.MCP_FACADE_CONFIG || undefined);
  if (named !== undefined) return absolutePath(named, origin);
  const root = packageRoot();
  return [join(root, "config"), root, origin.home].map((folder) => join(folder, CONFIG_NAME)).find(existsSync);
}

/** The folder that holds this package's package.json. */
export function packageRoot(): string {
  // This code runs from src/config/, or bundled from dist/.
  const folder = dirname(fileURLToPath(import.meta.url));
  return resolve(folder, basename(folder) === "config" ? "../.." : "..");
}

/** The file to start the gateway or a `*.worker.ts` from, given its path below src/. Bun needs no build. */
export function programFile(source: string): string {
  const fromSource = process.versions.bun && import.meta.url.endsWith(".ts");
  return join(packageRoot(), fromSource ? `src/${source}` : `dist/${basename(source, ".ts")}.cjs`);
}
