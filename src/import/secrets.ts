import { findPassword, isPassword, isWorthMasking, secretsInText, secretsInUpstream } from "../config/credentials.ts";
import { UNMASKED } from "../config/secrets.ts";
import type { HttpConfig, StdioConfig } from "../config/types.ts";
import { numbered } from "./names.ts";
import { mapParts, mapStrings, type Part, partsOf, SYNTAX } from "./template.ts";

type Upstream = StdioConfig | HttpConfig;

const PREFIX = "secret:";

/** Words that say what kind of secret it is, but not whose. */
const GENERAL_WORD =
  /^(API|ACCESS|AUTH|BEARER|CLIENT|PRIVATE|PERSONAL|MCP|KEY|APIKEY|TOKEN|SECRET|PASS(WORD)?|PWD|PAT|\d+)$/;

/**
 * The upstream with each secret replaced by `${secret:NAME}`. New ones are added to `store`. `reserved` are the names
 * that other entries refer to: filling in one that is still missing would send this secret to another server.
 * `known` are values that are secrets whatever they look like.
 */
export function extractSecrets(
  server: string,
  upstream: Upstream,
  store: Map<string, string>,
  reserved: string[] = [],
  known: string[] = [],
): Upstream {
  // Longest first, since one may hold another.
  const secrets = [...secretsOf(upstream), ...known].sort((a, b) => b.length - a.length);
  return mapStrings(upstream, (text, path, before = "") => {
    if (path[0] === "inheritEnv") return text;
    const key = path.at(-1) ?? "";
    const name = /^--?[\w-]+$/.test(before) && !text.startsWith("-") ? before : key;
    const reference = (secret: string): Part => {
      const label = labelOf(text.slice(0, Math.max(0, text.indexOf(secret))), name, path[0]);
      return { name: PREFIX + storeSecret(secret, namesFor(server, label, path[0] === "env"), store, reserved) };
    };
    const parts = partsOf(text, SYNTAX.facade);
    const password = parts.length === 1 && isPassword(name, plainText(parts)) ? plainText(parts) : undefined;
    const extract = (part: Part): Part[] => {
      if (typeof part !== "string") return [part];
      if (part === password) return [reference(part)];
      // A secret is replaced wherever it occurs, but a weak password such as "postgres" only where it is a password.
      const secret = secrets.find((candidate) => part.includes(candidate));
      const found = secret ? { at: part.indexOf(secret), value: secret } : findPassword(part);
      if (!found) return [part];
      const { at, value } = found;
      return [...extract(part.slice(0, at)), reference(value), ...extract(part.slice(at + value.length))];
    };
    return mapParts(text, extract);
  });
}

/** The reverse: the values from `store` in place of their references. */
export function inlineSecrets<Value>(upstream: Value, store: Map<string, string>): Value {
  const inline = (part: Part): Part[] => [
    typeof part !== "string" && part.name.startsWith(PREFIX)
      ? (store.get(part.name.slice(PREFIX.length)) ?? part)
      : part,
  ];
  return mapStrings(upstream, (text) => mapParts(text, inline));
}

function secretsOf(written: Upstream): string[] {
  const upstream = mapStrings(written, (text) => plainText(partsOf(text, SYNTAX.facade)));
  const found = [...secretsInText("command" in upstream ? upstream.command : ""), ...secretsInUpstream(upstream)];
  // A short password in a URL comes with its `:` and `@`, and is left to `findPassword`.
  const secrets = found.filter((secret) => secret && !/^:.*@$/.test(secret));
  // A user who sets the secret later will give the token alone, so `Bearer` and the like stay in the config.
  return secrets.filter((secret) => !secrets.includes(/^(?:Bearer|Basic|Token) +(.+)/i.exec(secret)?.[1] ?? ""));
}

/** What a string says when no variable is set. */
function plainText(parts: Part[]): string {
  return parts.map((part) => (typeof part === "string" ? part : plainText(part.fallback ?? []))).join("");
}

/** The names of the secrets that a config's text refers to. */
export function secretNamesIn(text: string): string[] {
  return [...text.matchAll(/\$\{secret:([\w().-]+)/g)].map(([, name = ""]) => name);
}

/** What a secret is called where it stands: by the text before it, or else by its variable, header or option. */
function labelOf(textBefore: string, name: string, place: string | undefined): string {
  if (/:\/\/[^/]*:$/.test(textBefore)) return "password";
  const label = /([A-Za-z][\w-]*)["']? ?[=:] ?["']?$/.exec(textBefore)?.[1] ?? name;
  return /^(authorization|url|args|command)$/i.test(label) || (label === name && place === "url") ? "token" : label;
}

/** Names that tell a reader what to fill in, the best first: `GITHUB_TOKEN`, then `WORK_GITHUB_TOKEN`. */
function namesFor(server: string, label: string, isVariable: boolean): string[] {
  const [owner, kind] = [wordsOf(server), wordsOf(label.replace(/^-*(x-)?/i, ""))];
  const isOwned = kind.join("_").startsWith(`${owner.join("_")}_`);
  const saysWhose = isOwned || (isVariable && !kind.every((word) => GENERAL_WORD.test(word)));
  const names = [...(saysWhose ? [kind] : []), ...(isOwned ? [] : [[...owner, ...kind]])];
  return names.map((words) => words.join("_") || "SECRET");
}

function wordsOf(name: string): string[] {
  return (
    name
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .toUpperCase()
      .match(/[A-Z\d]+/g) ?? []
  );
}

/** Returns the name under which the secret is stored. */
function storeSecret(secret: string, names: string[], store: Map<string, string>, reserved: string[]): string {
  const end = isWorthMasking(secret) ? "" : UNMASKED;
  const isTaken = (name: string): boolean =>
    store.has(name + end) ? store.get(name + end) !== secret : reserved.includes(name + end);
  const name = (names.find((each) => !isTaken(each)) ?? numbered(names.at(-1) ?? "", isTaken, "_")) + end;
  store.set(name, secret);
  return name;
}
