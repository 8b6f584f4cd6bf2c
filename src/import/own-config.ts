import { existsSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../config/error.ts";
import { type JsonNode, member, readJsonc } from "../config/jsonc.ts";
import { readLayout } from "../config/layout.ts";
import { loadConfig } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import { CONFIG_NAME, findConfig } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import { readSecrets } from "../config/secrets.ts";
import { childrenAt, type Document, readOrEmpty } from "./files/document.ts";

/** The gateway's config, as far as an import needs it. */
export interface OwnConfig {
  file: string;
  exists: boolean;
  defaults: Settings;
  /** Every entry, also those that are broken or disabled. */
  entries: JsonNode[];
  /** Those of them that work, and are in our own form. */
  usable: JsonNode[];
  document: Document;
  /** The names in `$profiles`. */
  profiles: string[];
  /** The `envFrom` members, also of the config that is found when none is named. */
  envFrom: JsonNode[];
  secrets: Map<string, string>;
}

export const NEW_CONFIG = { $defaults: { maxResultChars: 40_000 }, facade: { used: ["read", "result"] } };

/** What is served with no config at all. */
export const TOOLBOX = { name: "t", entry: { upstream: { builtin: "toolbox" } } };

export function readOwnConfig(explicit: string | undefined, origin: Origin): OwnConfig {
  const file = findConfig(explicit, origin) ?? join(origin.home, CONFIG_NAME);
  const exists = existsSync(file);
  const document = readOrEmpty(file);
  const root = exists ? document.root : undefined;
  const { entries = [], defaults = {} } = root ? readLayout(root) : {};
  if (defaults.disabled)
    throw new ConfigError(`${file}: "$defaults" has "disabled", which would switch imported servers off`);
  const config = exists ? loadConfig(file, origin) : undefined;
  const broken = config?.broken.map(({ name }) => name) ?? [];
  const defaultFile = findConfig(undefined, origin);
  const others =
    defaultFile && defaultFile !== file && existsSync(defaultFile) ? readLayout(readJsonc(defaultFile)).entries : [];
  return {
    file,
    exists,
    defaults,
    entries,
    usable: entries.filter(
      (node) => root?.children.includes(node) && member(node, "upstream") && !broken.includes(node.key),
    ),
    document,
    profiles: childrenAt(root, "$profiles").map(({ key }) => key),
    envFrom: [...entries, ...others].flatMap((node) => member(member(node, "upstream") ?? node, "envFrom") ?? []),
    secrets: readSecrets(origin),
  };
}
