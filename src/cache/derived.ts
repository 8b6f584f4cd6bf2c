import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { runningBuild } from "../config/paths.ts";
import { firstLine, variantsOf, writeVariant } from "../disk/variants.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { IDENTITY } from "../wire/protocol.ts";

// Files that only save work. The first line of each is a fingerprint of all that it was made from, the build included,
// so none is ever out of date: one that no longer fits is simply not found.

const MAX_VARIANTS = 6;

let build: string | undefined;

/** Changes with the code. It is the same in all processes of one build, and stays so through an upgrade. */
export function buildStamp(): string {
  build ??= runningBuild?.id ?? `${IDENTITY.version} ${statSync(fileURLToPath(import.meta.url)).mtimeMs}`;
  return build;
}

export class DerivedFiles {
  /** Resolves once all that was given to `write` is on disk. */
  written: Promise<void> = Promise.resolve();

  /** The stored value, if one was made from `sources`. */
  read<Value>(latest: string, sources: string): Value | undefined {
    const wanted = headerOf(sources);
    for (const { file, header } of variantsOf(latest, firstLine)) {
      try {
        const text = header === wanted ? readFileSync(file, "latin1") : "";
        if (text.startsWith(wanted)) return JSON.parse(text.slice(wanted.length));
      } catch {
        // A damaged one is made again.
      }
    }
    return undefined;
  }

  /** Writes later, one file a turn, so that no request waits for it. */
  write(latest: string, sources: string, value: () => unknown): void {
    const header = headerOf(sources);
    this.written = this.written
      .then(() => new Promise(setImmediate))
      .then(() => writeVariant(latest, header + asciiJson(value()), firstLine, (old) => old === header, MAX_VARIANTS))
      // A home that cannot be written is reported when a catalog is saved.
      .catch(() => {});
  }
}

/** One dash that is not ASCII would make a whole file several times slower to decode. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x80-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function headerOf(sources: string): string {
  return `${fingerprint(buildStamp() + sources)}\n`;
}
