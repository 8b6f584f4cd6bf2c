import { existsSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { ConfigError } from "../config/error.ts";
import { plainValue, readJsonc } from "../config/jsonc.ts";
import { withEditLock } from "../config/lock.ts";
import type { Origin } from "../config/origin.ts";
import { secretsFile } from "../config/secrets.ts";
import { remove } from "../disk/busy.ts";
import { replaceFile } from "../disk/replace.ts";
import { fingerprint } from "../text/fingerprint.ts";
import type { Document } from "./files/document.ts";
import { removeDrafts } from "./files/drafts.ts";

const setting = z.object({ path: z.array(z.string()), item: z.optional(z.string()), value: z.optional(z.unknown()) });

const fileChange = {
  file: z.string(),
  /** The file as it was. */
  backup: z.string(),
  /** There was no such file. */
  isNew: z.optional(z.boolean()),
  /** A fingerprint of the file as it was written, to tell whether it was edited. */
  written: z.string(),
};

const ruleChange = z.object({ ...fileChange, added: z.array(setting), removed: z.array(setting) });

const rewrite = z.object({
  ...fileChange,
  host: z.string(),
  config: z.string(),
  section: z.array(z.string()),
  profile: z.optional(z.string()),
  /** The changes to the host's rules, which were made after this one. */
  rules: z.optional(z.array(ruleChange)),
  gateway: z.object({ name: z.string(), written: z.string() }),
  servers: z.array(z.object({ name: z.string(), as: z.string() })),
});

const addition = z.object({
  config: z.string(),
  name: z.string(),
  written: z.string(),
  secrets: z.array(z.string()),
  /** The host's file that it came from. */
  from: z.optional(z.string()),
});

/** `--undo` removes it with the profile that is its `owner`, or else with the last import into its config. */
const profileSetting = z.object({ ...setting.shape, config: z.string(), owner: z.optional(z.string()) });

const journal = z.object({
  format: z.literal(1),
  /** Oldest first. */
  rewrites: z.array(rewrite),
  additions: z.array(addition),
  profileSettings: z._default(z.array(profileSetting), []),
  /** The configs that an import made. */
  created: z.array(z.string()),
});

/** What imports have done and `--undo` has not yet undone. Each step is noted before it is taken. */
export type Journal = z.infer<typeof journal>;
export type Rewrite = z.infer<typeof rewrite>;
export type RuleChange = z.infer<typeof ruleChange>;
export type FileChange = Omit<RuleChange, "added" | "removed">;

export function readJournal(origin: Origin): Journal {
  const file = journalFile(origin);
  if (!existsSync(file)) return { format: 1, rewrites: [], additions: [], profileSettings: [], created: [] };
  const { data } = journal.safeParse(plainValue(readJsonc(file)));
  if (!data)
    throw new ConfigError(
      `${file} is damaged, or from a newer mcp-facade; the hosts' files are in ${backupFolder(origin)}`,
    );
  return data;
}

export function writeJournal(contents: Journal, origin: Origin): void {
  replaceFile(journalFile(origin), `${JSON.stringify(contents, null, 2)}\n`, { mode: 0o600 });
}

/** Keeps a copy that only its owner can read of a file that is about to become `after`. */
export function backUp(host: string, { file, text }: Document, after: string, origin: Origin): FileChange {
  const backup = join(backupFolder(origin), `${host}-${fingerprint(file + text)}-${basename(file)}`);
  replaceFile(backup, text, { mode: 0o600 });
  return { file, backup, written: fingerprint(after), ...(existsSync(file) ? {} : { isNew: true }) };
}

/** Deletes the backups of these changes, unless the journal still needs them. They hold secrets as plain text. */
export function removeBackups(changes: FileChange[], { rewrites }: Journal): void {
  const needed = rewrites.flatMap(changesOf).map(({ backup }) => backup);
  for (const { backup } of changes) if (!needed.includes(backup)) remove(backup);
}

export function changesOf(rewrite: Rewrite): FileChange[] {
  return [rewrite, ...(rewrite.rules ?? [])];
}

function backupFolder({ home }: Origin): string {
  return join(home, "import", "backups");
}

export function valueFingerprint(value: unknown): string {
  return fingerprint(JSON.stringify(value) ?? "");
}

/**
 * The fingerprint of an entry of the config. It leaves out the keys that our own commands write later, which are no
 * edit by the user.
 */
export function entryFingerprint(entry: unknown): string {
  const ours = ["profiles", "pin", "share", "maxConcurrent", "idleStopMs"].map((key) => [key, undefined]);
  return valueFingerprint(entry && { ...entry, ...Object.fromEntries(ours) });
}

/** Keeps other commands from editing meanwhile, and clears away what an import that was killed has left. */
export function withImportLock<Result>(origin: Origin, work: () => Result | Promise<Result>): Promise<Result> {
  return withEditLock(origin, () => {
    mkdirSync(backupFolder(origin), { recursive: true, mode: 0o700 });
    const { rewrites, additions } = readJournal(origin);
    removeDrafts([
      secretsFile(origin),
      journalFile(origin),
      join(backupFolder(origin), "any"),
      ...additions.map(({ config }) => config),
      ...rewrites.flatMap(changesOf).map(({ file }) => file),
    ]);
    return work();
  });
}

function journalFile({ home }: Origin): string {
  return join(home, "import", "journal.json");
}
