import { isWorthMasking, MIN_LENGTH } from "../config/credentials.ts";
import { holdsSecret, mask } from "../config/mask.ts";
import { Json } from "../wire/json.ts";
import { QUOTE, skipSpace, skipString } from "../wire/scan.ts";

/** Takes a secret's place in what is sent back to the server, since it is valid in a name and in an address. */
export const STAND_IN = "MASKED";

const COLON = 0x3a;
const PLAIN_WORD = /^([A-Za-z][a-z]{0,11}|[A-Z]{1,12})$/;
/** The passwords that programs come with. They are words of many tools' names, and no secret. */
const STOCK_WORD = /^(admin|root|test|user|guest|demo|dev|local|app|pass|key|token|none|null|true|false|mysql|redis)$/i;
/** A shorter text is a part of too many names to say anything. */
const MIN_IN_NAMES = 3;
/** The values of these keys are read by programs. Like keys, they are not changed for a password such as "string". */
const KEYWORDS = new Set(
  "required $ref $id $schema type format role mode mimeType resultType cacheScope audience visibility".split(" "),
);
/** The values of these are names and choices, which the host sends back. */
const NAMES = new Set("name enum const values".split(" "));
const ADDRESSES = new Set(["uri", "uriTemplate", "src"]);
const MAX_BINARY_AS_TEXT = 256 * 1024;
const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;

export type MaskUse = "report" | "offer";

/** What the text of a key, or of a value under `key`, becomes. */
type Rewrite = (text: string, key: string | undefined) => string;

/** The secrets that are masked in each kind of place. */
interface Subsets {
  size: number;
  inKeys: string[];
  inNames: string[];
  inAddresses: string[];
  /** The others, where they stand in a name or address as a whole word, or at least as a URL's password. */
  short: RegExp | undefined;
}

/** Masks one server's JSON, and puts back what was masked in the names and addresses that return to it. */
export class JsonMask {
  private known: Subsets | undefined;

  constructor(
    readonly secrets: ReadonlySet<string>,
    /** What the server is called. A password such as "grafana" is in its tools' names anyway, and so stays there. */
    readonly serverNames: string = "",
    /** What each name or address with a stand-in was. */
    readonly originals: Map<string, string> = new Map(),
  ) {}

  /** For what is only read, such as an error or a log message. */
  report(json: Json): Json {
    return this.masked(json, (text, key) =>
      mask(text, key === undefined || key === "level" ? this.subsets.inKeys : this.secrets),
    );
  }

  /** For what the host may refer to later, such as a list or a form. */
  offer(json: Json): Json {
    return this.masked(json, (text, key) => {
      const { inKeys, inNames, inAddresses, short } = this.subsets;
      if (key === undefined || KEYWORDS.has(key)) return this.standIn(text, inKeys);
      if (NAMES.has(key)) return this.standIn(text, inNames, short);
      // Stars would make a regular expression invalid, and a short secret is in one by chance.
      if (key === "pattern") return mask(text, inNames, STAND_IN);
      if (ADDRESSES.has(key)) return this.standIn(text, inAddresses, short);
      const isBlob = (key === "blob" || (key === "data" && text.length % 4 === 0)) && BASE64.test(text);
      return isBlob ? this.inBlob(text) : mask(text, this.secrets);
    });
  }

  /** Only whole texts that the server has offered are put back, so that nobody can have a secret sent elsewhere. */
  restore(json: Json, mayRestore: (text: string) => boolean = () => true): Json {
    if (this.originals.size === 0 || !json.mentions(STAND_IN)) return json;
    return rewritten(json, (text, key) => {
      if (!text.includes(STAND_IN) || !mayRestore(text)) return text;
      return this.originals.get(text) ?? (key === "uri" ? this.fromTemplate(text) : text);
    });
  }

  private masked(json: Json, rewrite: Rewrite): Json {
    // One search of the whole spares most messages a search of each string.
    if (this.secrets.size === 0 || !holdsSecret(json.text, this.secrets)) return json;
    const { inKeys } = this.subsets;
    return rewritten(json, rewrite, (between) =>
      between.length < MIN_LENGTH
        ? between
        : between
            .replace(/\[[\d\s,-]+\]/g, (bytes) => (/,/.test(bytes) && holdsSecret(bytes, inKeys) ? "[]" : bytes))
            .replace(/-?\d[\d.eE+-]*/g, (number) => (holdsSecret(number, inKeys) ? "0" : number)),
    );
  }

  /** Hosts refuse a blob or an image that is not valid base64, and a binary file breaks if its parts move. */
  private inBlob(blob: string): string {
    const bytes = Buffer.from(blob, "base64").toString("latin1");
    // Zero bytes take the secret's place, which may also be the base64 itself.
    const zeroed = (base64: string): string =>
      mask(base64, this.subsets.inAddresses, (found) => "A".repeat(found.length));
    const isBinary = bytes.includes("\0");
    // Random bytes are full of what looks like escapes, so searching many of them as text is slow.
    if (isBinary && bytes.length > MAX_BINARY_AS_TEXT) return zeroed(blob);
    const masked = isBinary
      ? mask(bytes, this.subsets.inAddresses, (found) => found.replace(/[^\0]/g, "*"))
      : mask(bytes, this.secrets);
    return zeroed(masked === bytes ? blob : Buffer.from(masked, "latin1").toString("base64"));
  }

  private standIn(text: string, secrets: string[], short?: RegExp): string {
    for (let count = 1; ; count++) {
      const standIn = count === 1 ? STAND_IN : STAND_IN + count;
      const withoutLong = mask(text, secrets, standIn);
      const masked = short ? withoutLong.replace(short, standIn) : withoutLong;
      if (masked === text) return text;
      if ((this.originals.get(masked) ?? text) !== text) continue;
      this.originals.set(masked, text);
      return masked;
    }
  }

  /** An address that the host has made from a masked template. */
  private fromTemplate(uri: string): string {
    const literalsOf = (template: string): string[] => template.split(/\{[^}]*\}/);
    for (const [masked, original] of this.originals) {
      const [literals, originals] = [literalsOf(masked), literalsOf(original)];
      if (literals.length < 2 || !literals[0] || !uri.startsWith(literals[0])) continue;
      if (!literals.every((literal) => uri.includes(literal))) continue;
      return literals.reduce((made, literal, at) => made.replace(literal, () => originals[at] ?? literal), uri);
    }
    return uri;
  }

  private get subsets(): Subsets {
    if (this.known?.size === this.secrets.size) return this.known;
    const all = [...this.secrets];
    const serverNames = this.serverNames.toLowerCase();
    const isDistinctive = (secret: string): boolean =>
      !STOCK_WORD.test(secret) && !(PLAIN_WORD.test(secret) && serverNames.includes(secret.toLowerCase()));
    const inAddresses = all.filter(isWorthMasking);
    const short = all.flatMap((secret) => {
      if (isWorthMasking(secret) && isDistinctive(secret)) return [];
      const spellings = [secret, encodeURIComponent(`${Buffer.from(secret)}`)].map((text) =>
        text.replace(/\W/g, "\\$&"),
      );
      const isWord = secret.length >= MIN_IN_NAMES && secret.length < MIN_LENGTH && isDistinctive(secret);
      const [before, after] = isWord ? ["(?<![A-Za-z\\d])", "(?![A-Za-z\\d])"] : ["(?<=:)", "(?=@)"];
      return secret ? `${before}(?:${spellings.join("|")})${after}` : [];
    });
    this.known = {
      size: all.length,
      inKeys: inAddresses.filter((secret) => !PLAIN_WORD.test(secret)),
      inNames: inAddresses.filter(isDistinctive),
      inAddresses,
      short: short.length > 0 ? new RegExp(short.join("|"), "g") : undefined,
    };
    return this.known;
  }
}

/** Rewrites the strings and keys at any depth. All else keeps its bytes. */
function rewritten(json: Json, rewrite: Rewrite, rewriteBetween?: (text: string) => string): Json {
  const bytes = Buffer.from(json.text);
  let output = "";
  let copied = 0;
  const put = (start: number, end: number, text: string): void => {
    output += bytes.toString("utf8", copied, start) + text;
    copied = end;
  };
  let key = "";
  for (let end = 0; ; ) {
    const start = bytes.indexOf(QUOTE, end);
    if (rewriteBetween) {
      const between = bytes.toString("latin1", end, start < 0 ? bytes.length : start);
      const changed = rewriteBetween(between);
      if (changed !== between) put(end, end + between.length, changed);
    }
    if (start < 0) break;
    end = skipString(bytes, start);
    const literal = bytes.toString("utf8", start, end);
    const text: string = literal.includes("\\") ? JSON.parse(literal) : literal.slice(1, -1);
    const isKey = bytes[skipSpace(bytes, end)] === COLON;
    if (isKey) key = text;
    const changed = rewrite(text, isKey ? undefined : key);
    if (changed !== text) put(start, end, JSON.stringify(changed));
  }
  return copied === 0 ? json : Json.parse(output + bytes.toString("utf8", copied));
}
