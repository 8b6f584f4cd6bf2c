import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonNode, readJsonc } from "../../config/jsonc.ts";
import { readLayout } from "../../config/layout.ts";
import { isDisabled } from "../../config/load.ts";
import type { Origin } from "../../config/origin.ts";
import { findConfig } from "../../config/paths.ts";
import { PROJECT_FILE, projectRoot } from "../../config/project/root.ts";
import { trustedRepositories } from "../../config/project/trust.ts";
import { COMMAND_OR_REFERENCE } from "../../config/variables.ts";
import { readJournal } from "../../import/journal.ts";
import { secretNamesIn } from "../../import/secrets.ts";
import { readAdded } from "./added.ts";

/** One `${secret:NAME}` in one entry. */
export interface SecretUse {
  secret: string;
  server: string;
  file: string;
  /** False if it has a default, or its entry is disabled. */
  isNeeded: boolean;
}

/** The config and this project's file, as far as they exist. */
export function filesInUse(explicit: string | undefined, origin: Origin): string[] {
  const files = [findConfig(explicit, origin) ?? [], join(projectRoot(origin), PROJECT_FILE)].flat();
  return [...new Set(files)].filter((file) => existsSync(file));
}

/** It throws a ConfigError if the file cannot be understood. */
export function secretUsesIn(file: string): SecretUse[] {
  const { entries, defaults } = readLayout(readJsonc(file));
  return entries.flatMap((entry) =>
    referencesIn(entry).map(({ secret, isNeeded }) => ({
      secret,
      server: entry.key,
      file,
      isNeeded: isNeeded && entry.type === "object" && !isDisabled(entry, defaults),
    })),
  );
}

export function referencesIn(node: JsonNode): Pick<SecretUse, "secret" | "isNeeded">[] {
  if (node.type !== "string") return node.children.flatMap(referencesIn);
  return [...node.text.matchAll(COMMAND_OR_REFERENCE)].flatMap(({ groups: { source, name, fallback } = {} }) => [
    ...(source === "secret" && name ? [{ secret: name, isNeeded: fallback === undefined }] : []),
    ...referencesIn({ ...node, text: fallback ?? "" }).map(({ secret }) => ({ secret, isNeeded: false })),
  ]);
}

/** All files that are known to share the secrets and logins: those that a command wrote to, and trusted projects'. */
export function knownFiles(explicit: string | undefined, origin: Origin): string[] {
  const files = [
    ...filesInUse(explicit, origin),
    ...filesInUse(undefined, origin),
    ...readAdded(origin).files,
    ...readJournal(origin).additions.map(({ config }) => config),
    ...trustedRepositories(origin).map((root) => join(root, PROJECT_FILE)),
  ];
  return [...new Set(files)].filter((file) => existsSync(file));
}

/**
 * The secrets that any known file refers to. It searches the text, so a file with a mistake or an entry in a comment
 * keeps its secrets.
 */
export function secretsInUse(explicit: string | undefined, origin: Origin): string[] {
  return knownFiles(explicit, origin).flatMap((file) => secretNamesIn(readFileSync(file, "utf8")));
}
