import { isWorthMasking, MIN_LENGTH, MIN_WORD, percentDecoded } from "../config/credentials.ts";
import { holdsSecret, mask, maskFile } from "../config/mask.ts";
import { spend } from "../config/mask-effort.ts";
import { Json } from "../wire/json.ts";
import { type Place, type Rewrite, rewritten, SCHEMA_MAPS } from "./mask-places.ts";

/** Takes a secret's place in what is sent back to the server, since it is valid in a name and in an address. */
export const STAND_IN = "MASKED";

const PLAIN_WORD = /^([A-Za-z][a-z]{0,11}|[A-Z]{1,12})$/;
/** The passwords that programs come with, and the words of every schema. Many names hold them, and they are no secret. */
const STOCK_WORD =
  /^(admin|root|test|user|guest|demo|dev|local|app|pass|key|token|none|null|true|false|mysql|redis|type|name|string|number|integer|boolean|object|array)$/i;
/** The protocol fixes the values of these keys. Like its keys, they are not changed for a password such as "text". */
const KEYWORDS = new Set(
  "$schema type format role mode mimeType resultType cacheScope audience visibility level".split(" "),
);
/** The values of these are names and choices, which the host sends back. */
const NAMES = new Set("name enum const values required".split(" "));
const ADDRESSES = new Set(["uri", "uriTemplate", "src", "$id"]);
const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: no text file has them
const BINARY = /[\0-\x08\x0e-\x1a]/;
/** A plain text that is a whole alternative of a regular expression. */
const ALTERNATIVE = /(?<=^|(?<!\[)\^|[(|]|\(\?:)[^\\^$()|[\]{}?*+]+(?=$|[$)|])/g;
const TYPED_ARRAY = /\{"0":\d[\d":,]+\d\}/g;
const AS_PARAMETER = "(?<=(?:[Pp]ass(?:word|wd)?|[Pp]wd|[Ss]ecret|[Tt]oken|[Kk]ey)=)";

export type MaskUse = "report" | "offer";

/** The secrets that are masked in each kind of place. */
interface Subsets {
  size: number;
  inKeywords: string[];
  inNames: string[];
  inAddresses: string[];
  inBinary: string[];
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
    return this.masked(json, (text, key, place) => {
      const isFixed = place === "protocol" && (key === undefined || key === "level" || key === "mode");
      return mask(text, isFixed ? this.subsets.inKeywords : this.secrets);
    });
  }

  /** For what the host may refer to later, such as a list or a form. */
  offer(json: Json): Json {
    const masked = this.masked(json, (text, key, place) => this.offered(text, key, place));
    const tools = masked === json ? undefined : masked.get("tools");
    if (tools?.kind !== "array" || !tools.mentions("outputSchema")) return masked;
    // A tool's result is not masked, so a host would find that it does not fit a schema with a stand-in.
    const fitting = (tool: Json): Json =>
      tool.get("outputSchema")?.mentions(STAND_IN) ? tool.with({ outputSchema: undefined }) : tool;
    return masked.with({ tools: Json.array(tools.items().map(fitting)) });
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
    if (this.secrets.size === 0) return json;
    spend(json.size / 8);
    const { text } = json;
    // One search of the whole spares most messages a search of each string.
    if (!holdsSecret(text, this.secrets)) return json;
    const { inKeywords } = this.subsets;
    const withoutArrays = text.replace(TYPED_ARRAY, (bytes) => (holdsSecret(bytes, inKeywords) ? "{}" : bytes));
    const isSecret = (number: string, place: Place): boolean =>
      number.length >= MIN_LENGTH
        ? holdsSecret(number, inKeywords)
        : place === "free" && number.length >= MIN_WORD && this.secrets.has(number);
    return rewritten(withoutArrays === text ? json : Json.parse(withoutArrays), rewrite, (between, place) =>
      between.length < MIN_WORD
        ? between
        : between
            .replace(/\[[\d\s,-]+\]/g, (bytes) => (/,/.test(bytes) && holdsSecret(bytes, inKeywords) ? "[]" : bytes))
            .replace(/-?\d[\d.eE+-]*/g, (number) => (isSecret(number, place) ? "0" : number)),
    );
  }

  private offered(text: string, key: string | undefined, place: Place): string {
    const { inKeywords, inNames, inAddresses, short } = this.subsets;
    if (place === "protocol" && (key === undefined || KEYWORDS.has(key))) return this.standIn(text, inKeywords);
    if (key === undefined || place === "names" || NAMES.has(key) || KEYWORDS.has(key)) return this.name(text);
    if (key === "$ref") return this.reference(text);
    // Stars would make a regular expression invalid, and a short secret is in one by chance.
    if (key === "pattern") return mask(text, inNames, STAND_IN).replace(ALTERNATIVE, (word) => this.name(word));
    if (ADDRESSES.has(key)) return this.standIn(text, inAddresses, short);
    const isBlob = (key === "blob" || (key === "data" && text.length % 4 === 0)) && BASE64.test(text);
    return isBlob ? this.inBlob(text) : mask(text, this.secrets);
  }

  private name(text: string): string {
    return this.standIn(text, this.subsets.inNames, this.subsets.short);
  }

  /** Each part changes as the `$id` or the key that it points to does, so that it still leads there. */
  private reference(text: string): string {
    const { inKeywords, inAddresses, short } = this.subsets;
    const [address = "", ...fragment] = text.split("#");
    const steps = fragment.join("#").split("/");
    const masked = steps.map((step, at) => {
      if (!SCHEMA_MAPS.has(steps[at - 1] ?? "")) return step;
      const key = percentDecoded(step).replaceAll("~1", "/").replaceAll("~0", "~");
      const name = this.name(key);
      return name === key
        ? step
        : encodeURIComponent(`${Buffer.from(name.replaceAll("~", "~0").replaceAll("/", "~1"))}`);
    });
    const pointer = fragment.length > 0 ? `#${masked.join("/")}` : "";
    return this.standIn(this.standIn(address, inAddresses, short) + pointer, inKeywords);
  }

  /** Hosts refuse a blob or an image that is not valid base64, and a binary file breaks if its parts move. */
  private inBlob(blob: string): string {
    const bytes = Buffer.from(blob, "base64").toString("latin1");
    const masked = BINARY.test(bytes)
      ? maskFile(bytes, this.subsets.inBinary, (found) => found.replace(/[^\0]/g, "*"))
      : mask(bytes, this.secrets);
    const base64 = masked === bytes ? blob : Buffer.from(masked, "latin1").toString("base64");
    // The secret may also be the base64 itself. Zero bytes then take its place.
    return mask(base64, this.subsets.inAddresses, (found) => "A".repeat(found.length));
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
    const isWord = (secret: string): boolean =>
      secret.length >= MIN_WORD && secret.length < MIN_LENGTH && isDistinctive(secret);
    const short = all.flatMap((secret) => {
      if (!secret || (isWorthMasking(secret) && isDistinctive(secret))) return [];
      const spellings = [secret, encodeURIComponent(`${Buffer.from(secret)}`)];
      const word = `(?:${spellings.map((text) => text.replace(/\W/g, "\\$&")).join("|")})(?![A-Za-z\\d])`;
      return isWord(secret) ? `(?<![A-Za-z\\d])${word}` : [`(?<=:)${word}(?=@)`, AS_PARAMETER + word];
    });
    this.known = {
      size: all.length,
      inKeywords: inAddresses.filter((secret) => !PLAIN_WORD.test(secret)),
      inBinary: [...inAddresses, ...all.filter(isWord)],
      inNames: inAddresses.filter(isDistinctive),
      inAddresses,
      short: short.length > 0 ? new RegExp(short.join("|"), "g") : undefined,
    };
    return this.known;
  }
}
