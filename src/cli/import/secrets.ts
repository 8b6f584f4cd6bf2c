import { secretsInArgs, secretsInMap, secretsInText, secretsInValue } from "../../config/credentials.ts";
import type { HttpConfig, StdioConfig } from "../../config/types.ts";
import { mapParts, mapStrings, type Part, partsOf, SYNTAX } from "./template.ts";

type Upstream = StdioConfig | HttpConfig;

const PREFIX = "secret:";

/** The upstream with each secret replaced by `${secret:NAME}`. New ones are added to `store`. */
export function liftSecrets(server: string, upstream: Upstream, store: Map<string, string>): Upstream {
  // Longest first, since one may hold another.
  const secrets = secretsOf(upstream).sort((a, b) => b.length - a.length);
  return mapStrings(upstream, (text, path) => {
    const stem = `${server}.${path.at(-1)}`.replace(/[^\w.-]/g, "_");
    const lift = (part: Part): Part[] => {
      const secret = typeof part === "string" && secrets.find((candidate) => part.includes(candidate));
      if (!secret) return [part];
      const reference = { name: PREFIX + keep(secret, stem, store) };
      return part.split(secret).flatMap((piece, index) => [...(index > 0 ? [reference] : []), ...lift(piece)]);
    };
    return path[0] === "inheritEnv" ? text : mapParts(text, lift);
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
  const found =
    "command" in upstream
      ? [...secretsInText(upstream.command), ...secretsInArgs(upstream.args ?? []), ...secretsInMap(upstream.env ?? {})]
      : [
          ...secretsInText(upstream.url),
          ...secretsInMap(upstream.headers ?? {}),
          ...secretsInValue("clientSecret", upstream.oauth?.clientSecret ?? ""),
        ];
  return found.filter(Boolean);
}

/** What a string says when no variable is set. */
function plainText(parts: Part[]): string {
  return parts.map((part) => (typeof part === "string" ? part : plainText(part.fallback ?? []))).join("");
}

function keep(secret: string, stem: string, store: Map<string, string>): string {
  let name = stem;
  for (let count = 2; store.has(name) && store.get(name) !== secret; count++) name = `${stem}.${count}`;
  store.set(name, secret);
  return name;
}
