// Entries of one name and address share a login, whichever configs they are in. So each leaves a note, `token-users/<token
// file>~<entry>~<choice>`, with the path of its config. The notes tell which logins an entry may delete as its own.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { replaceFile } from "../disk/replace.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { entryId, folderOf } from "./files.ts";
import { type EntryAccount, tokenFiles } from "./tokens.ts";

const FOLDER = "token-users";

export interface TokenUse {
  note: string;
  tokenFile: string;
  /** This entry as it is written now, with any values of its variables; this entry before an edit; or another. */
  by: "entry" | "earlier" | "other";
}

export function noteTokenUse(account: Omit<EntryAccount, "secrets">): void {
  const { origin, file = "" } = account;
  const name = [basename(tokenFiles(account)[0]), entryId(account, origin), choiceOf(account)].join("~");
  const note = join(folderOf(origin, FOLDER), name);
  try {
    if (!existsSync(note)) replaceFile(note, file, { mode: 0o600, durable: false });
  } catch {
    // A login must work on a full or read-only disk too.
  }
}

/** Leaves out another config's entry once that config no longer names it. */
export function tokenUses(account: EntryAccount): TokenUse[] {
  const { origin } = account;
  const folder = folderOf(origin, FOLDER);
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name): TokenUse | [] => {
    const [file = "", entry, choice] = name.split("~");
    const use = { note: join(folder, name), tokenFile: join(folderOf(origin, "tokens"), file) };
    if (entry === entryId(account, origin)) return { ...use, by: choice === choiceOf(account) ? "entry" : "earlier" };
    const config = entry ? readFileSync(use.note, "utf8") : "";
    const isNamed =
      existsSync(config) && readFileSync(config, "utf8").toLowerCase().includes(`"${account.name.toLowerCase()}"`);
    return isNamed ? { ...use, by: "other" } : [];
  });
}

/** An edit of the entry's URL, client or scope changes this. Another value of one of its variables does not. */
function choiceOf(account: Omit<EntryAccount, "secrets">): string {
  return fingerprint(basename(tokenFiles({ ...account, config: account.written })[0]));
}
