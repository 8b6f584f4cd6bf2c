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

  /** The stored value, if one was made from `sources` and `open` takes its bytes. */
  read<Value>(latest: string, sources: string, open: (bytes: Buffer) => Value): Value | undefined {
    const wanted = headerOf(sources);
    const valueIn = (file: string): Value | undefined => {
      try {
        const bytes = readFileSync(file);
        return isFramed(bytes, wanted) ? open(bytes.subarray(wanted.length, -wanted.length)) : undefined;
      } catch {
        // A missing or damaged one is made again.
        return undefined;
      }
    };
    // The latest is nearly always the one, so it is read without a look at its header first.
    let value = valueIn(latest);
    if (value !== undefined) return value;
    for (const { file, header } of variantsOf(latest, firstLine)) if (header === wanted) value ??= valueIn(file);
    return value;
  }

  /** Writes later, one file a turn, so that no request waits for it. */
  write(latest: string, sources: string, value: () => Buffer): void {
    const header = headerOf(sources);
    const frame = Buffer.from(header);
    this.written = this.written
      .then(() => new Promise(setImmediate))
      .then(() =>
        writeVariant(latest, Buffer.concat([frame, value(), frame]), firstLine, (old) => old === header, MAX_VARIANTS),
      )
      // A home that cannot be written is reported when a catalog is saved.
      .catch(() => {});
  }
}

/** The header is repeated at the end, since a crash can leave a file at its full length with the end unwritten. */
function isFramed(bytes: Buffer, header: string): boolean {
  return [0, bytes.length - header.length].every((at) => bytes.toString("latin1", at, at + header.length) === header);
}

/** It has 16 bytes, so that integers after it can be read in place. */
function headerOf(sources: string): string {
  return `${fingerprint(buildStamp() + sources)} \n`;
}
