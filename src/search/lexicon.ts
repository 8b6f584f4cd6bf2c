import { ByteList, packParts, packTexts } from "../text/byte-list.ts";
import { memoize } from "./memoize.ts";

/** One integer for each tool that has a word, in the order of the tools: its position, then the word's weighted count. */
export type Postings = Uint32Array;

export const COUNT_BITS = 11;
/** Far past the count at which a word's score stops growing. */
export const MAX_COUNT: number = 2 ** COUNT_BITS - 1;
export const NO_POSTINGS: Postings = new Uint32Array();

const TAG_BITS = 7;
const TAG = 2 ** TAG_BITS - 1;

const encoded = memoize((key) => {
  const bytes = Buffer.from(key);
  return { bytes, hash: hashOf(bytes, 0, bytes.length) };
});
/** The last key is kept encoded, since a search looks one key up in every server's table in turn. */
let last = { key: "", ...encoded("") };

/** A hash table from words to their postings, which is searched in the bytes that are stored. */
export class Lexicon {
  readonly keys: ByteList;
  /**
   * A slot is zero if it is empty. Otherwise it has the key's number plus one, and below that a few bits of its hash,
   * which rule out most other keys.
   */
  private readonly slots: Uint32Array;
  private readonly starts: Uint32Array;
  private readonly postings: Uint32Array;

  constructor(bytes: Buffer) {
    const parts = new ByteList(bytes);
    this.keys = new ByteList(parts.part(0));
    this.slots = parts.ints(1);
    this.starts = parts.ints(2);
    this.postings = parts.ints(3);
  }

  has(key: string): boolean {
    return this.find(key) >= 0;
  }

  get(key: string): Postings {
    const at = this.find(key);
    return at < 0 ? NO_POSTINGS : this.postings.subarray(this.starts[at], this.starts[at + 1]);
  }

  startingWith(prefix: string): string[] {
    const { bytes, offsets, length } = this.keys;
    const wanted = encoded(prefix).bytes;
    const found: string[] = [];
    for (let at = 0; at < length; at++) {
      const start = offsets[at] as number;
      const fits = bytes[start] === wanted[0] && start + wanted.length <= (offsets[at + 1] as number);
      if (fits && holds(bytes, start, wanted)) found.push(this.keys.text(at));
    }
    return found;
  }

  private find(key: string): number {
    if (last.key !== key) last = { key, ...encoded(key) };
    const { bytes: wanted, hash } = last;
    const { bytes, offsets } = this.keys;
    const { slots } = this;
    for (let probe = 0; probe < slots.length; probe++) {
      const slot = slots[(hash + probe) % slots.length] as number;
      if (slot === 0) break;
      if ((slot & TAG) !== (hash & TAG)) continue;
      const at = (slot >>> TAG_BITS) - 1;
      const start = offsets[at] as number;
      if ((offsets[at + 1] as number) - start === wanted.length && holds(bytes, start, wanted)) return at;
    }
    return -1;
  }
}

/** Counts a word for a tool. Tools must come in their order. */
export function addPosting(lists: Map<string, number[]>, key: string, tool: number, weight: number): void {
  const list = lists.get(key);
  const count = Math.min(Math.max(1, Math.round(weight)), MAX_COUNT);
  const previous = list?.[list.length - 1] ?? 0;
  if (!list) lists.set(key, [(tool << COUNT_BITS) | count]);
  else if (previous >>> COUNT_BITS !== tool) list.push((tool << COUNT_BITS) | count);
  else list[list.length - 1] = (tool << COUNT_BITS) | Math.min((previous & MAX_COUNT) + count, MAX_COUNT);
}

export function packLexicon(lists: Map<string, number[]>): Buffer {
  const { bytes, offsets } = new ByteList(packTexts([...lists.keys()]));
  const slots = new Uint32Array(Math.ceil(lists.size * 1.5));
  const starts = new Uint32Array(lists.size + 1);
  const postings: number[] = [];
  let at = 0;
  for (const list of lists.values()) {
    const hash = hashOf(bytes, offsets[at] as number, offsets[at + 1] as number);
    let slot = hash;
    while (slots[slot % slots.length]) slot++;
    slots[slot % slots.length] = (++at << TAG_BITS) | (hash & TAG);
    for (const posting of list) postings.push(posting);
    starts[at] = postings.length;
  }
  return packParts([bytes, slots, starts, new Uint32Array(postings)]);
}

/** For a few bytes, this is quicker than a call to `Buffer.compare`. */
function holds(bytes: Buffer, start: number, wanted: Buffer): boolean {
  for (let at = 0; at < wanted.length; at++) if (bytes[start + at] !== wanted[at]) return false;
  return true;
}

/** FNV-1a, cut to a small integer. */
function hashOf(bytes: Buffer, start: number, end: number): number {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x01000193);
  return hash >>> 3;
}
