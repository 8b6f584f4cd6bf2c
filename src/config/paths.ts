import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { absolutePath, type Origin } from "./origin.ts";

/** The build that this process was started from. It stays the same when the package is upgraded or removed. */
export interface RunningBuild {
  /** A digest of its code. */
  id: string;
  packageRoot: string;
  /** This build's program of that name in dist/. */
  read(name: string): Buffer;
  /** A file that holds this build's program of that name in dist/. */
  program(name: string): string;
  /** A file that holds the ast-grep binary, given its path below node_modules, if it was there at the start. */
  astGrep(path: string): string | undefined;
  /** The file to load a native library from. Windows locks it, so it is a copy that is in no upgrade's way. */
  library(file: string): string;
}

declare const __build: RunningBuild | undefined;

/** The launcher gives it to each chunk. The library, the workers and the source have none. */
export const runningBuild: RunningBuild | undefined = typeof __build === "undefined" ? undefined : __build;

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
  if (runningBuild) return runningBuild.packageRoot;
  // This code runs from src/config/, or bundled from dist/.
  const folder = dirname(fileURLToPath(import.meta.url));
  return resolve(folder, basename(folder) === "config" ? "../.." : "..");
}

/**
 * The file to start a process from, for this build's gateway or a `*.worker.ts`, given its path below src/.
 * Ask at each start: after an upgrade, the answer is a copy in the home.
 */
export function programFile(source: string): string {
  return runningBuild?.program(builtName(source)) ?? installedFile(source);
}

/** Where the package has a program, whichever build is installed. Bun needs no build. */
export function installedFile(source: string): string {
  const fromSource = process.versions.bun && import.meta.url.endsWith(".ts");
  return join(packageRoot(), fromSource ? `src/${source}` : `dist/${builtName(source)}`);
}

export function builtName(source: string): string {
  return `${basename(source, ".ts")}.cjs`;
}
