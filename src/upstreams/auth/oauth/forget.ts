import { existsSync, rmSync } from "node:fs";
import { type Account, tokenFile } from "../../../home/tokens.ts";
import { withTokenLock } from "./lock.ts";

/** Deletes a server's tokens, and says whether there were any. The lock keeps a refresh from writing them back. */
export async function forgetLogin(account: Account): Promise<boolean> {
  const file = tokenFile(account);
  if (!existsSync(file)) return false;
  await withTokenLock(account, async () => rmSync(file, { force: true }));
  return true;
}
