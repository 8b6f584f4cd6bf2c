// Raw deflate data has no signature. Its first block has rules that random bytes soon break (RFC 1951), and checking
// those is far cheaper than asking zlib about every id in a message.

/** So many valid symbols in a row are no accident. */
const ENOUGH_SYMBOLS = 64;
const MIN_LITERALS = 6;
const END_OF_BLOCK = 256;

/** Whether raw deflate data may begin at `at`. A byte is one character. It `isExpected` after a header. */
export function mayBeDeflate(bytes: string, at: number, isExpected = false): boolean {
  const bits = new Bits(bytes, at);
  const type = bits.number(3) >> 1;
  if (type === 1) return hasFixedCodes(bits, isExpected);
  if (type === 2) return hasCodeTable(bits);
  // A stored block has its length, and then the complement of that.
  return type === 0 && bits.number(5) === 0 && (bits.number(16) ^ bits.number(16)) === 0xffff;
}

/** The code in which the table is written must use up all bit patterns. */
function hasCodeTable(bits: Bits): boolean {
  if (bits.number(5) > 29 || bits.number(5) > 29) return false;
  let patterns = 0;
  for (let count = bits.number(4) + 4; count > 0; count--) patterns += (128 >> bits.number(3)) & 127;
  return patterns === 128 && bits.left > 0;
}

/** No copy may reach back before the start. A short block must also be expected, be text, or end where the bytes do. */
function hasFixedCodes(bits: Bits, isExpected: boolean): boolean {
  let [written, literals, readable, last] = [0, 0, 0, 0];
  for (let count = 0; count < ENOUGH_SYMBOLS; count++) {
    const symbol = fixedSymbol(bits);
    if (bits.left < 0 || symbol === END_OF_BLOCK) {
      const isExact = bits.left >= 0 && bits.left < 8;
      return literals >= MIN_LITERALS && (isExpected || isExact || readable >= 0.85 * literals);
    }
    if (symbol < END_OF_BLOCK) {
      written++;
      literals++;
      if (symbol < 127 && (symbol >= 32 || symbol === 0 || symbol === 10)) readable++;
      // These are the bytes of one character in UTF-8.
      else if (symbol >> 6 === 2 && last >= 0x80) readable += last >= 0xc2 ? 2 : 1;
      last = symbol;
      continue;
    }
    if (symbol > 285) return false;
    const length = symbol === 285 ? 258 : 3 + ranged(bits, symbol - 257, 4);
    if (ranged(bits, bits.code(5), 2) >= written && bits.left >= 0) return false;
    written += length;
  }
  return true;
}

function fixedSymbol(bits: Bits): number {
  const short = bits.code(7);
  if (short < 24) return END_OF_BLOCK + short;
  const code = short * 2 + bits.code(1);
  if (code < 192) return code - 48;
  return code < 200 ? code + 88 : code * 2 + bits.code(1) - 256;
}

/** A length or distance. Each `group` of codes takes one extra bit more than the group before. */
function ranged(bits: Bits, code: number, group: number): number {
  const extra = Math.floor(code / group) - 1;
  return extra <= 0 ? code : ((group + (code % group)) << extra) + bits.number(extra);
}

class Bits {
  private at: number;

  constructor(
    private readonly bytes: string,
    start: number,
  ) {
    this.at = start * 8;
  }

  get left(): number {
    return this.bytes.length * 8 - this.at;
  }

  /** Numbers have their lowest bit first. */
  number(count: number): number {
    let value = 0;
    for (let bit = 0; bit < count; bit++) value |= this.next() << bit;
    return value;
  }

  /** Codes have their highest bit first. */
  code(count: number): number {
    let value = 0;
    for (let bit = 0; bit < count; bit++) value = value * 2 + this.next();
    return value;
  }

  private next(): number {
    const at = this.at++;
    return at < this.bytes.length * 8 ? (this.bytes.charCodeAt(at >> 3) >> (at & 7)) & 1 : 0;
  }
}
