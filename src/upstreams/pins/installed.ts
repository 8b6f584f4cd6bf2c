import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../../config/error.ts";
import { EXACT_VERSION } from "../../config/schema.ts";
import type { Package } from "./package.ts";
import { takeInstalls } from "./store.ts";

export interface Installed {
  /** The file to run. */
  program: string;
  /** The folder with the programs of the package and its dependencies, which npx puts on `PATH`. */
  bins: string;
}

export function keyOf({ name, source }: Package, version: string): string {
  return `${name.replace(/^@.*\//, "").slice(0, 40)}@${version}-${source}`;
}

/** Undefined if this version has yet to be installed, or its files have been deleted. */
export function findInstalled(from: Package, version: string): Installed | undefined {
  if (EXACT_VERSION.test(from.range) && from.range !== version)
    throw new ConfigError(`its command asks for ${from.range}, but its "pin" is ${version}. Run "mcp-facade update"`);
  for (const folder of takeInstalls(from.origin, keyOf(from, version))) {
    const installed = installedIn(folder, from);
    if (installed) return installed;
  }
  return undefined;
}

/** Picks the program that npx would. Throws if the package has no such program. */
export function installedIn(folder: string, { name, bin }: Package): Installed | undefined {
  const root = join(folder, "node_modules", name);
  const bins = join(folder, "node_modules/.bin");
  if (!existsSync(join(root, "package.json"))) return undefined;
  const declared: string | Record<string, string> = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).bin;
  const shortName = name.replace(/^@.*\//, "");
  const files = new Map(Object.entries(typeof declared === "string" ? { [shortName]: declared } : (declared ?? {})));
  const [sole, other] = new Set(files.values());
  const file = bin === undefined && other === undefined ? sole : files.get(bin ?? shortName);
  if (file === undefined) {
    const offered = files.size > 0 ? `Its programs are ${[...files.keys()].join(", ")}` : "It has none";
    throw new ConfigError(`${name} has no program named ${bin ?? shortName}. ${offered}`);
  }
  return existsSync(join(root, file)) ? { program: join(root, file), bins } : undefined;
}
