import { isWorthMasking } from "../config/credentials.ts";
import { holdsUnescaped, mask } from "../config/mask.ts";
import { MAY_BE_ESCAPED } from "../text/escapes.ts";
import { Json } from "../wire/json.ts";
import { QUOTE, skipSpace, skipString } from "../wire/scan.ts";

/** Takes a secret's place in what is sent back to the server, since it is valid in a name and in an address. */
export const STAND_IN = "MASKED";

const COLON = 0x3a;
const PLAIN_WORD = /^([A-Za-z][a-z]{0,11}|[A-Z]{1,12})$/;
/** Under these keys stand names and the protocol's own words, which a password such as "grafana" must not change. */
const NAMES = new Set(
  "name required $ref type format role mode mimeType resultType cacheScope audience visibility".split(" "),
);
/** Under these stand values that the host sends back. */
const REFERENCES = new Set("uri uriTemplate enum const values".split(" "));
const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;

/** What the text of a key, or of a value under `key`, becomes. */
type Rewrite = (text: string, key: string | undefined) => string;

/** Masks one server's JSON, and puts back what was masked in the names and addresses that return to it. */
export class JsonMask {
  /** What each name or address with a stand-in was. */
  private readonly originals = new Map<string, string>();
  private subsets = { size: 0, inNames: [] as string[], inReferences: [] as string[] };

  constructor(private readonly secrets: ReadonlySet<string>) {}

  /** For what is only read, such as an error or a log message. */
  report(json: Json): Json {
    return this.masked(json, (text, key) =>
      mask(text, key === undefined || key === "level" ? this.subset("inNames") : this.secrets),
    );
  }

  /** For what the host may refer to later, such as a list or a form. */
  offer(json: Json): Json {
    return this.masked(json, (text, key) => {
      if (key === undefined || NAMES.has(key)) return this.standIn(text, this.subset("inNames"));
      if (REFERENCES.has(key)) return PLAIN_WORD.test(text) ? text : this.standIn(text, this.subset("inReferences"));
      const masked = mask(text, this.secrets);
      if (masked === text || !(key === "blob" || key === "data") || !BASE64.test(text)) return masked;
      // Hosts refuse a blob or an image that is not valid base64.
      const bytes = mask(Buffer.from(text, "base64").toString("latin1"), this.secrets);
      return mask(Buffer.from(bytes, "latin1").toString("base64"), this.secrets, "AAAA");
    });
  }

  /** Only whole texts that the server has offered are put back, so that nobody can have a secret sent elsewhere. */
  restore(json: Json, mayRestore: (text: string) => boolean = () => true): Json {
    if (!json.mentions(STAND_IN)) return json;
    return rewritten(json, (text, key) => {
      if (!text.includes(STAND_IN) || !mayRestore(text)) return text;
      return this.originals.get(text) ?? (key === "uri" ? this.fromTemplate(text) : text);
    });
  }

  private masked(json: Json, rewrite: Rewrite): Json {
    if (this.secrets.size === 0) return json;
    // One search of the whole spares most strings a search of their own.
    const isSuspect = holdsUnescaped(json.text, this.secrets);
    if (!isSuspect) return rewritten(json, rewrite, MAY_BE_ESCAPED);
    const inNumbers = this.subset("inNames");
    return rewritten(json, rewrite, undefined, (between) =>
      between
        .replace(/\[[\d\s,]+\]/g, (bytes) => (/,/.test(bytes) && holdsUnescaped(bytes, inNumbers) ? "[]" : bytes))
        .replace(/-?\d[\d.eE+-]*/g, (number) => (holdsUnescaped(number, inNumbers) ? "0" : number)),
    );
  }

  private standIn(text: string, secrets: string[]): string {
    for (let count = 1; ; count++) {
      const masked = mask(text, secrets, count === 1 ? STAND_IN : STAND_IN + count);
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

  private subset(name: "inNames" | "inReferences"): string[] {
    if (this.subsets.size !== this.secrets.size) {
      const inReferences = [...this.secrets].filter(isWorthMasking);
      const inNames = inReferences.filter((secret) => !PLAIN_WORD.test(secret));
      this.subsets = { size: this.secrets.size, inNames, inReferences };
    }
    return this.subsets[name];
  }
}

/** Rewrites the strings and keys, or those that match `only`, at any depth. All else keeps its bytes. */
function rewritten(json: Json, rewrite: Rewrite, only?: RegExp, rewriteBetween?: (text: string) => string): Json {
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
    const changed = !only || only.test(literal) ? rewrite(text, isKey ? undefined : key) : text;
    if (changed !== text) put(start, end, JSON.stringify(changed));
  }
  return copied === 0 ? json : Json.parse(output + bytes.toString("utf8", copied));
}
