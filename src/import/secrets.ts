import { findPassword, isPassword, isWorthMasking, secretsInText, secretsInUpstream } from "../config/credentials.ts";
import { UNMASKED } from "../config/secrets.ts";
import type { HttpConfig, StdioConfig } from "../config/types.ts";
import { mapParts, mapStrings, type Part, partsOf, SYNTAX } from "./template.ts";

type Upstream = StdioConfig | HttpConfig;

const PREFIX = "secret:";

/** The upstream with each secret replaced by `${secret:NAME}`. New ones are added to `store`. */
export function extractSecrets(server: string, upstream: Upstream, store: Map<string, string>): Upstream {
  // Longest first, since one may hold another.
  const secrets = secretsOf(upstream).sort((a, b) => b.length - a.length);
  return mapStrings(upstream, (text, path, before = "") => {
    if (path[0] === "inheritEnv") return text;
    const key = path.at(-1) ?? "";
    const reference = (secret: string): Part => ({
      name: PREFIX + storeSecret(secret, `${server}.${key}`.replace(/[^\w.-]/g, "_"), store),
    });
    const name = /^--?[\w-]+$/.test(before) && !text.startsWith("-") ? before : key;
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
  return found.filter((secret) => secret && !/^:.*@$/.test(secret));
}

/** What a string says when no variable is set. */
function plainText(parts: Part[]): string {
  return parts.map((part) => (typeof part === "string" ? part : plainText(part.fallback ?? []))).join("");
}

/** Returns the name under which the secret is stored. */
function storeSecret(secret: string, stem: string, store: Map<string, string>): string {
  const end = isWorthMasking(secret) ? "" : UNMASKED;
  let name = stem + end;
  for (let count = 2; store.has(name) && store.get(name) !== secret; count++) name = `${stem}.${count}${end}`;
  store.set(name, secret);
  return name;
}
