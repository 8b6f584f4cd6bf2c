// Finds the files that hold a word without reading them all each time: each keeps a Bloom filter of its words.
import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { inSlices } from "../../time/slices.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { extensionOf } from "./languages.ts";
import { MAX_BYTES } from "./source.ts";
import type { FileTree, FileVersion } from "./tree.ts";

/** With these sizes, about one file in 40,000 is read although it lacks the word. */
const BYTES_PER_WORD = 4;
const PROBES = 6;
const SNIFFED_BYTES = 4096;
const MATCHES_ALL: Uint8Array = Uint8Array.of(255);
const IS_WORD_BYTE: Uint8Array = Uint8Array.from({ length: 256 }, (_, byte) => +/\w/.test(String.fromCharCode(byte)));

/** Every text file that Git does not ignore and that holds the word, and rarely one that does not. Sorted. */
export async function filesThatMayHold(tree: FileTree, word: string, context: ToolContext): Promise<string[]> {
  const hashes = [...hashesOf(Buffer.from(word))];
  const found: string[] = [];
  const unread: [string, FileVersion][] = [];
  const check = (version: FileVersion, path: string): void => {
    const { words } = version;
    if (words === undefined) unread.push([path, version]);
    else if (words && mayHold(words, hashes)) found.push(path);
  };
  tree.files.forEach(check);
  let count = 0;
  await inSlices(unread, context.signal, ([path, version]) => {
    if (++count % 5000 === 0) context.progress(`Reading ${path}`);
    const isIgnored = tree.isIgnored(path, false);
    if (isIgnored) noteIgnored(tree, path);
    version.words = isIgnored ? null : filterOf(path);
    check(version, path);
  });
  return found.sort();
}

function noteIgnored(tree: FileTree, path: string): void {
  let top = path;
  while (dirname(top) !== tree.root && tree.isIgnored(dirname(top), true)) top = dirname(top);
  const extension = extensionOf(path);
  tree.ignored.set(extension, (tree.ignored.get(extension) ?? new Set<string>()).add(top));
}

function filterOf(path: string): Uint8Array | null {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || (stats.size > SNIFFED_BYTES && isBinary(startOf(path)))) return null;
    if (stats.size > MAX_BYTES) return MATCHES_ALL;
    const bytes = readFileSync(path);
    if (isBinary(bytes)) return null;
    const hashes = hashesOf(bytes);
    const filter = new Uint8Array(hashes.size * BYTES_PER_WORD + 1);
    for (const hash of hashes) {
      for (let probe = 0; probe < PROBES; probe++) {
        const bit = bitOf(filter, hash, probe);
        filter[bit >>> 3] = (filter[bit >>> 3] as number) | (1 << (bit & 7));
      }
    }
    return filter;
  } catch {
    // The file is gone or unreadable, so no build can be using it either.
    return null;
  }
}

function mayHold(filter: Uint8Array, hashes: number[]): boolean {
  for (const hash of hashes) {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(filter, hash, probe);
      if (((filter[bit >>> 3] as number) & (1 << (bit & 7))) === 0) return false;
    }
  }
  return true;
}

function bitOf(filter: Uint8Array, hash: number, probe: number): number {
  const mixed = Math.imul(hash + probe * 0x3779b9, 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 2) % (filter.length * 8);
}

/** One for each run of ASCII letters, digits and underscores. */
function hashesOf(bytes: Uint8Array): Set<number> {
  const hashes = new Set<number>();
  let hash = 0;
  for (let index = 0; index <= bytes.length; index++) {
    const byte = index < bytes.length ? (bytes[index] as number) : 0;
    if (IS_WORD_BYTE[byte]) hash = Math.imul(hash ^ byte, 0x01000193) + 1;
    else if (hash !== 0) {
      hashes.add(hash >> 2);
      hash = 0;
    }
  }
  return hashes;
}

function isBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, SNIFFED_BYTES).includes(0);
}

function startOf(path: string): Uint8Array {
  const descriptor = openSync(path, "r");
  try {
    const start = Buffer.allocUnsafe(SNIFFED_BYTES);
    return start.subarray(0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}
