import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { remove } from "../../../disk/busy.ts";
import { type EntryAccount, entryMark, peekLogin, tokenFile } from "../../../home/tokens.ts";
import { withTokenLock } from "./lock.ts";
import { removeLogin } from "./save.ts";

/** Deletes an entry's tokens, other than those in the files that are `shared`, and says whether there were any. */
export async function forgetLogin(account: EntryAccount, shared: string[] = []): Promise<boolean> {
  const file = tokenFile(account);
  const earlier = earlierLogins(account).filter((each) => each !== file && !shared.includes(each));
  for (const each of earlier) remove(each);
  if (shared.includes(file) || !existsSync(file) || peekLogin(file)?.loggedOut) return earlier.length > 0;
  await withTokenLock(account, async () => removeLogin(account));
  return true;
}

/** The files of logins from before the entry's URL, client or scope was edited, which nothing else would delete. */
function earlierLogins(account: EntryAccount): string[] {
  const folder = dirname(tokenFile(account));
  const now = entryMark(account);
  const files = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  return files.filter((file) => {
    const then = peekLogin(file)?.entry;
    return then?.id === now.id && then.choice !== now.choice;
  });
}
