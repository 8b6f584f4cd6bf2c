import { isAscii } from "node:buffer";
import {
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipColon,
  skipSpace,
  skipString,
  skipValue,
  TO_CLOSER,
  unexpected,
} from "./scan.ts";

export type JsonKind = "object" | "array" | "string" | "number" | "boolean" | "null";

/** Members for a new object. A `Json` keeps its bytes, `undefined` is left out, and the rest is stringified. */
export type Fields = Record<string, unknown>;

/** Text on its way out: small pieces joined into `text`, large ones kept in `parts` as the buffers they came in. */
export interface Output {
  parts: (string | Buffer)[];
  text: string;
}

const MAX_MEMBERS = 100_000;
const COPY_BELOW_BYTES = 16 * 1024;
/** A message's own members and those of its `params` or `result` are all that relaying looks at. */
const INDEXED_LEVELS = 2;
/** Quoted once, as every call writes them. */
const COMMON_KEYS: ReadonlyMap<string, string> = new Map(
  "jsonrpc id method params result name arguments _meta progressToken".split(" ").map((key) => [key, `"${key}":`]),
);
const NO_MEMBERS: ReadonlyMap<string, Json> = new Map();

/** An immutable JSON value that keeps the bytes it came as, and is parsed only as far as someone looks into it. */
export class Json {
  private constructor(
    /** A buffer that holds the value from `start` to `end`, its whole text, that in two parts, or nothing for an assembled object. */
    private readonly source: Buffer | string | [Buffer, string] | undefined,
    readonly start: number,
    private readonly end: number,
    private index?: ReadonlyMap<string, Json>,
    /** A small ASCII buffer as a string. Slicing that is much cheaper than decoding each key and value. */
    private readonly ascii?: string,
  ) {}

  /** Checks that `input` is one JSON value, and throws a SyntaxError if not. */
  static parse(input: Buffer | string, levels: number = INDEXED_LEVELS): Json {
    const bytes = typeof input === "string" ? Buffer.from(input) : input;
    const ascii = bytes.length < COPY_BELOW_BYTES && isAscii(bytes) ? bytes.toString("latin1") : undefined;
    const json = Json.scan(bytes, skipSpace(bytes, 0), levels, ascii);
    const rest = skipSpace(bytes, json.end);
    if (rest < bytes.length) throw unexpected(bytes, rest);
    return json;
  }

  /** The value in a text that may be JSON, on one line so that it can be sent on. */
  static fromText(text: string): Json | undefined {
    try {
      const json = Json.parse(text, 0);
      // In valid JSON, a line break is only space.
      return /[\r\n]/.test(text) ? Json.parse(text.replace(/[\r\n]/g, " "), 0) : json;
    } catch {
      return undefined;
    }
  }

  /** From bytes that are known to be one JSON value, with no space around it. */
  static checked(bytes: Buffer, start = 0, end: number = bytes.length): Json {
    return new Json(bytes, start, end);
  }

  /** From plain data. To embed other `Json` values, use `object` or `array`. */
  static of(value: unknown): Json {
    if (value instanceof Json) return value;
    return Json.trusted(Number.isSafeInteger(value) ? `${value}` : (JSON.stringify(value) ?? "null"));
  }

  static object(fields: Fields): Json {
    return Json.EMPTY.with(fields);
  }

  static array(items: readonly unknown[]): Json {
    return Json.trusted(`[${items.map((item) => Json.of(item).text).join(",")}]`);
  }

  static readonly EMPTY: Json = new Json("{}", 0, 2, NO_MEMBERS);

  get kind(): JsonKind {
    const { source } = this;
    if (source === undefined) return "object";
    const first =
      typeof source === "string" ? source.charCodeAt(0) : Array.isArray(source) ? source[0][0] : source[this.start];
    if (first === OPEN_OBJECT) return "object";
    if (first === QUOTE) return "string";
    if (first === OPEN_ARRAY) return "array";
    if (first === 0x6e /* n */) return "null";
    return first === 0x74 /* t */ || first === 0x66 /* f */ ? "boolean" : "number";
  }

  get text(): string {
    const { source } = this;
    if (source === undefined || Array.isArray(source)) return this.parts().join("");
    if (typeof source === "string") return source;
    return this.ascii?.slice(this.start, this.end) ?? source.toString("utf8", this.start, this.end);
  }

  /** The text as bytes: those that it came in, where it has them. They are not to be changed. */
  get bytes(): Buffer {
    return Buffer.isBuffer(this.source) ? this.source.subarray(this.start, this.end) : Buffer.from(this.text);
  }

  /** Parsed anew on each read, with integers past 2^53 rounded. */
  get value(): unknown {
    return JSON.parse(this.text);
  }

  /** The value if it is a string. */
  get string(): string | undefined {
    return this.kind === "string" ? unquote(this.text) : undefined;
  }

  /** The length of the text in bytes, or about that. */
  get size(): number {
    if (this.source !== undefined) return this.end - this.start;
    return this.parts().reduce((sum, part) => sum + part.length, 0);
  }

  /** Whether an array or object has nothing in it. */
  get isEmpty(): boolean {
    const bytes = this.buffer();
    return bytes[skipSpace(bytes, this.start + 1)] === (bytes[this.start] as number) + TO_CLOSER;
  }

  /** An object's member. */
  get(key: string): Json | undefined {
    return (this.index ?? this.members()).get(key);
  }

  /** An object's members in order; none for any other kind. */
  members(): ReadonlyMap<string, Json> {
    this.index ??= this.kind === "object" ? Json.scan(this.buffer(), this.start, 1, this.ascii).index : undefined;
    return this.index ?? NO_MEMBERS;
  }

  /** An object's members one by one, however many, with none kept. A key that is written twice comes twice. */
  *eachMember(): Generator<[string, Json]> {
    if (this.index) return yield* this.index;
    if (this.kind !== "object") return;
    const bytes = this.buffer();
    let at = skipSpace(bytes, this.start + 1);
    while (bytes[at] === QUOTE) {
      const keyEnd = skipString(bytes, at);
      const member = Json.scan(bytes, skipColon(bytes, keyEnd), 0, this.ascii);
      yield [unquote(this.ascii?.slice(at, keyEnd) ?? bytes.toString("utf8", at, keyEnd)), member];
      at = skipSpace(bytes, member.end);
      if (bytes[at] === COMMA) at = skipSpace(bytes, at + 1);
    }
  }

  /** An array's items; none for any other kind. */
  items(): Json[] {
    return [...this.eachItem()];
  }

  /** The same one by one, for a reader that may stop early. */
  *eachItem(): Generator<Json> {
    if (this.kind !== "array") return;
    const bytes = this.buffer();
    let at = skipSpace(bytes, this.start + 1);
    while (bytes[at] !== OPEN_ARRAY + TO_CLOSER) {
      const item = Json.scan(bytes, at, 0, this.ascii);
      yield item;
      at = skipSpace(bytes, item.end);
      if (bytes[at] === COMMA) at = skipSpace(bytes, at + 1);
    }
  }

  /** This object with members replaced, added or (by `undefined`) removed. The others keep their bytes. */
  with(changes: Fields): Json {
    const members = new Map<string, Json>();
    this.members().forEach((member, key) => void members.set(key, member));
    for (const key of Object.keys(changes)) {
      const change = changes[key];
      if (change === undefined) members.delete(key);
      else members.set(key, Json.of(change));
    }
    return new Json(undefined, 0, 0, members);
  }

  /** This array with one more item, or this object with one more member. What it holds is neither read nor copied. */
  plus(value: unknown, key?: string): Json {
    const bytes = this.bytes;
    const comma = this.isEmpty ? "" : ",";
    const name = key === undefined ? "" : `${JSON.stringify(key)}:`;
    const tail = `${comma}${name}${Json.of(value).text}${key === undefined ? "]" : "}"}`;
    return new Json([bytes.subarray(0, -1), tail], 0, bytes.length - 1 + tail.length);
  }

  /** Whether the text holds `ascii`: a cheap way to rule something out without parsing. */
  mentions(ascii: string): boolean {
    return this.parts().some((part) => part.includes(ascii));
  }

  /** The text in pieces, without copying the large ones. */
  parts(): (string | Buffer)[] {
    const output: Output = { parts: [], text: "" };
    this.writeTo(output);
    output.parts.push(output.text);
    return output.parts;
  }

  writeTo(output: Output): void {
    const { source } = this;
    if (source === undefined) {
      let separator = "{";
      this.members().forEach((member, key) => {
        output.text += separator + (COMMON_KEYS.get(key) ?? `${JSON.stringify(key)}:`);
        member.writeTo(output);
        separator = ",";
      });
      output.text += separator === "{" ? "{}" : "}";
    } else if (Array.isArray(source)) {
      output.parts.push(output.text, source[0]);
      output.text = source[1];
    } else if (typeof source === "string" || this.end - this.start < COPY_BELOW_BYTES) {
      output.text += this.text;
    } else {
      output.parts.push(output.text, source.subarray(this.start, this.end));
      output.text = "";
    }
  }

  /** The bytes in which the value lies, from `start` on. */
  buffer(): Buffer {
    return Buffer.isBuffer(this.source) ? this.source : Buffer.from(this.text);
  }

  private static trusted(text: string): Json {
    return new Json(text, 0, text.length);
  }

  /** Reads the value at `start`, noting on the way where the members of its first `levels` of objects lie. */
  private static scan(bytes: Buffer, start: number, levels: number, ascii: string | undefined): Json {
    if (levels === 0 || bytes[start] !== OPEN_OBJECT)
      return new Json(bytes, start, skipValue(bytes, start), undefined, ascii);
    const members = new Map<string, Json>();
    let at = skipSpace(bytes, start + 1);
    let more = bytes[at] !== OPEN_OBJECT + TO_CLOSER;
    while (more) {
      const keyEnd = skipString(bytes, at);
      const key = unquote(ascii?.slice(at, keyEnd) ?? bytes.toString("utf8", at, keyEnd));
      const member = Json.scan(bytes, skipColon(bytes, keyEnd), levels - 1, ascii);
      members.set(key, member);
      if (members.size > MAX_MEMBERS) throw new SyntaxError(`an object has more than ${MAX_MEMBERS} members`);
      at = skipSpace(bytes, member.end);
      more = bytes[at] === COMMA;
      if (more) at = skipSpace(bytes, at + 1);
      else if (bytes[at] !== OPEN_OBJECT + TO_CLOSER) throw unexpected(bytes, at);
    }
    return new Json(bytes, start, at + 1, members, ascii);
  }
}

function unquote(literal: string): string {
  return literal.includes("\\") ? JSON.parse(literal) : literal.slice(1, -1);
}
