import { existsSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import lockfile from "proper-lockfile";
import * as z from "zod/mini";
import { ConfigError } from "../config/error.ts";
import { plainValue, readJsonc } from "../config/jsonc.ts";
import type { Origin } from "../config/origin.ts";
import { replaceFile } from "../disk/replace.ts";
import { fingerprint } from "../text/fingerprint.ts";
import type { Document } from "./files/document.ts";

const rewrite = z.object({
  host: z.string(),
  config: z.string(),
  file: z.string(),
  section: z.array(z.string()),
  /** The file as it was, which is where the entries are put back from. */
  backup: z.string(),
  /** Fingerprints of the file and of the gateway's entry as they were written, to tell whether they were edited. */
  written: z.string(),
  gateway: z.object({ name: z.string(), written: z.string() }),
  servers: z.array(z.object({ name: z.string(), as: z.string() })),
});

const addition = z.object({ config: z.string(), name: z.string(), written: z.string(), secrets: z.array(z.string()) });

const journal = z.object({
  format: z.literal(1),
  /** Oldest first. */
  rewrites: z.array(rewrite),
  additions: z.array(addition),
  /** The configs that an import made. */
  created: z.array(z.string()),
});

/** What imports have done and `--undo` has not yet undone. Each step is noted before it is taken. */
export type Journal = z.infer<typeof journal>;
export type Rewrite = z.infer<typeof rewrite>;

export function readJournal(origin: Origin): Journal {
  const file = journalFile(origin);
  if (!existsSync(file)) return { format: 1, rewrites: [], additions: [], created: [] };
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

/** Keeps a copy that only its owner can read, and returns its path. */
export function backUp(host: string, { file, text }: Document, origin: Origin): string {
  const backup = join(backupFolder(origin), `${host}-${fingerprint(file + text)}-${basename(file)}`);
  replaceFile(backup, text, { mode: 0o600 });
  return backup;
}

function backupFolder({ home }: Origin): string {
  return join(home, "import", "backups");
}

export function valueFingerprint(value: unknown): string {
  return fingerprint(JSON.stringify(value) ?? "");
}

/** Two imports at once would each overwrite the other's secrets. */
export async function withImportLock<Result>(origin: Origin, work: () => Result | Promise<Result>): Promise<Result> {
  mkdirSync(backupFolder(origin), { recursive: true, mode: 0o700 });
  const release = await lockfile.lock(backupFolder(origin), {
    retries: { retries: 30, maxTimeout: 500, minTimeout: 50 },
  });
  try {
    return await work();
  } finally {
    await release();
  }
}

function journalFile({ home }: Origin): string {
  return join(home, "import", "journal.json");
}
