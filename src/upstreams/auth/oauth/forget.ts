import { existsSync } from "node:fs";
import { type Account, peekLogin, tokenFile } from "../../../home/tokens.ts";
import { withTokenLock } from "./lock.ts";
import { removeLogin } from "./save.ts";

/** Deletes a server's tokens, and says whether there were any. */
export async function forgetLogin(account: Account): Promise<boolean> {
  const file = tokenFile(account);
  if (!existsSync(file) || peekLogin(file)?.loggedOut) return false;
  await withTokenLock(account, async () => removeLogin(account));
  return true;
}
