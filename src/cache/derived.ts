import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { writePrivate } from "../home/files.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { IDENTITY } from "../wire/protocol.ts";

// Files that only save work. Each starts with a line that says what it was made from, and by which build.

let build: string | undefined;

/** Changes with each release, and with each build of a checkout. */
export function buildStamp(): string {
  build ??= `${IDENTITY.version} ${statSync(fileURLToPath(import.meta.url)).mtimeMs}`;
  return build;
}

/** The stored value, if it was made from `sources`. */
export function readDerived<Value>(file: string, sources: string): Value | undefined {
  try {
    const text = readFileSync(file, "utf8");
    const header = headerOf(sources);
    return text.startsWith(header) ? JSON.parse(text.slice(header.length)) : undefined;
  } catch {
    // Missing or damaged, it is simply made again.
    return undefined;
  }
}

export async function writeDerived(file: string, sources: string, value: unknown): Promise<void> {
  // A home that cannot be written is reported by the catalog cache.
  await writePrivate(file, headerOf(sources) + JSON.stringify(value)).catch(() => {});
}

function headerOf(sources: string): string {
  return `${fingerprint(buildStamp() + sources)}\n`;
}
