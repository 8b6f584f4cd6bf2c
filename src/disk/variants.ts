import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { remove, rename } from "./busy.ts";
import { replaceFile } from "./replace.ts";
import { fileStamp } from "./stamp.ts";

// Several files can stand for one name: `db.json` is the latest, and `db@<time>.json` are the others. Each starts
// with a header that says what it is valid for. Only the header is trusted, so a race between writers costs a miss.

export interface Variant<Header> {
  file: string;
  header: Header;
}

/** Gets the start of a file. It may throw, or return undefined, for one that is damaged or of another format. */
export type HeaderParser<Header> = (start: Buffer) => Header | undefined;

const start: Buffer = Buffer.allocUnsafe(8 * 1024);
/** The folder that was listed last. A search asks about every server in a row. */
let listed: { folder: string; stamp: string | undefined; names: string[] } | undefined;

export function firstLine(start: Buffer): string {
  return start.toString("utf8", 0, start.indexOf("\n") + 1);
}

/** The variants that can be read, the latest first. The folder is listed only if the caller goes past that one. */
export function* variantsOf<Header>(latest: string, parse: HeaderParser<Header>): Generator<Variant<Header>> {
  yield* readVariant(latest, parse);
  for (const file of olderFiles(latest)) yield* readVariant(file, parse);
}

/** Writes the latest variant, and deletes those that it `replaces` and the oldest past the `limit`. */
export function writeVariant<Header>(
  latest: string,
  text: string | Uint8Array,
  parse: HeaderParser<Header>,
  replaces: (header: Header) => boolean,
  limit = 24,
): void {
  // Listed once, so that a variant which another process adds meanwhile is not taken for an unwanted one.
  const older = olderFiles(latest);
  const variants = [latest, ...older].flatMap((file) => readVariant(file, parse));
  const kept = variants.filter(({ header }) => !replaces(header)).slice(0, limit - 1);
  for (const file of older) if (!kept.some((each) => each.file === file)) remove(file);
  listed = undefined;
  try {
    const time = `${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`;
    if (kept[0]?.file === latest) rename(latest, join(dirname(latest), prefixOf(latest) + time + extname(latest)));
  } catch (error) {
    // Another process has just moved it.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
  replaceFile(latest, text, { mode: 0o600, durable: false });
}

export function removeVariants<Header>(
  latest: string,
  parse: HeaderParser<Header>,
  isUnwanted: (header: Header) => boolean,
): void {
  for (const { file, header } of [...variantsOf(latest, parse)]) if (isUnwanted(header)) remove(file);
}

function readVariant<Header>(file: string, parse: HeaderParser<Header>): Variant<Header>[] {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const length = readSync(descriptor, start);
    let header: Header | undefined;
    try {
      header = parse(start.subarray(0, length));
    } catch {
      // A header can be longer than the part that was read.
      if (length === start.length) header = parse(readFileSync(file));
    }
    return header === undefined ? [] : [{ file, header }];
  } catch {
    // It can be made again, and writing it reports any lasting cause.
    return [];
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function olderFiles(latest: string): string[] {
  const folder = dirname(latest);
  const stamp = fileStamp(`${folder}/.`);
  if (listed?.folder !== folder || listed.stamp !== stamp) {
    listed = { folder, stamp, names: stamp ? readdirSync(folder).filter((name) => name.includes("@")) : [] };
  }
  const [prefix, extension] = [prefixOf(latest), extname(latest)];
  const names = listed.names.filter((name) => name.startsWith(prefix) && name.endsWith(extension));
  return names
    .sort()
    .reverse()
    .map((name) => join(folder, name));
}

function prefixOf(latest: string): string {
  return `${basename(latest, extname(latest))}@`;
}
