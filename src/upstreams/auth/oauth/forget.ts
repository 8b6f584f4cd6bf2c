import { existsSync } from "node:fs";
import { remove } from "../../../disk/busy.ts";
import { tokenUses } from "../../../home/token-users.ts";
import { type EntryAccount, peekLogin, tokenFile } from "../../../home/tokens.ts";
import { withTokenLock } from "./lock.ts";
import { removeLogin } from "./save.ts";

/**
 * Deletes an entry's tokens, also those from before an edit, and says whether there were any. It leaves the files that
 * are `shared` or that another entry has used, except that a logout always ends the login that the entry has now.
 */
export async function forgetLogin(
  account: EntryAccount,
  shared: string[],
  command: "logout" | "remove",
): Promise<boolean> {
  const current = tokenFile(account);
  const uses = tokenUses(account);
  // After a logout, the entry may still be used with another value of a variable.
  const staying = uses.filter(({ by }) => by === "other" || (by === "entry" && command === "logout"));
  const kept = [...shared, ...staying.map((use) => use.tokenFile)];
  let hadLogin = false;
  for (const { note, tokenFile: file } of uses.filter((use) => !staying.includes(use))) {
    if (file !== current && !kept.includes(file) && hasTokens(file)) {
      remove(file);
      hadLogin = true;
    }
    remove(note);
  }
  if (!hasTokens(current) || (command === "remove" && kept.includes(current))) return hadLogin;
  await withTokenLock(account, async () => removeLogin(account));
  return true;
}

function hasTokens(file: string): boolean {
  return existsSync(file) && !peekLogin(file)?.loggedOut;
}
