// Writes token files. Tokens that a provider has given cannot be asked for again, so no failure here drops them.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { remove } from "../../../disk/busy.ts";
import { overwriteFile, replaceFile, syncFolder } from "../../../disk/replace.ts";
import { type Account, inheritedFile, peekLogin, tokenFile, tokenFiles } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { delayExit } from "../../../time/exit.ts";
import { sleep } from "../../../time/wait.ts";
import { FORMAT, type Login, unsavedLogins } from "./token-file.ts";

/** Spaces at the end of the file, which keep room for longer tokens on a disk that fills up. */
const SPARE_BYTES = 8192;
const RETRY_MS = 200;
/** How long a process that is asked to end goes on trying to save. */
const LAST_TRIES_MS = 10_000;

/** Throws if the login cannot be written with `room` bytes to spare. */
export function saveLogin(account: Account, login: Login, room = 0): void {
  const file = login.id ? tokenFiles(account)[0] : tokenFile(account);
  write(file, { url: account.config.url, ...login }, room);
  unsavedLogins.delete(file);
}

/**
 * Saves `login` in place of `before`, unless a login or logout has replaced that meanwhile. If it cannot be written,
 * this process uses it from memory and keeps trying.
 */
export function saveRefreshed(account: Account, before: Login, login: Login): void {
  const file = tokenFile(account);
  const attempt = (): unknown => {
    const stored = peekLogin(file);
    // A file that is there and unreadable has not been replaced by anything better.
    const isCurrent = stored ? stored.id === before.id && stored.accessToken === before.accessToken : existsSync(file);
    try {
      if (isCurrent) saveLogin(account, login);
      unsavedLogins.delete(file);
      return undefined;
    } catch (error) {
      return error;
    }
  };
  const failure = attempt();
  if (!failure) return;
  account.origin.warn(
    `the tokens of "${account.name}" are kept in memory until they can be saved: ${messageOf(failure)}`,
  );
  const unsaved = { replaces: before.accessToken, login };
  unsavedLogins.set(file, unsaved);
  const isSettled = (): boolean => unsavedLogins.get(file) !== unsaved || !attempt();
  const allowExit = delayExit(async () => {
    for (let waited = 0; waited < LAST_TRIES_MS && !isSettled(); waited += RETRY_MS) await sleep(RETRY_MS);
  });
  const timer = setInterval(() => {
    if (!isSettled()) return;
    clearInterval(timer);
    allowExit();
  }, RETRY_MS).unref();
}

/** Throws if a first login could not be stored, before the user is troubled for one. */
export function checkRoom(account: Account): void {
  const [file] = tokenFiles(account);
  if (existsSync(file)) return;
  const trial = `${file}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(trial, " ".repeat(SPARE_BYTES));
  } catch (error) {
    throw new Error(`its tokens could not be stored in ${dirname(file)}: ${messageOf(error)}`, { cause: error });
  } finally {
    if (existsSync(trial)) remove(trial);
  }
}

/** Ends the entry's login. A file that holds no tokens stays if the entry would otherwise inherit an older login. */
export function removeLogin(account: Account): void {
  const file = tokenFile(account);
  const inherited = inheritedFile(account);
  if (inherited && inherited !== file) write(file, { loggedOut: true }, 0);
  else remove(file);
  syncFolder(dirname(file));
}

function write(file: string, content: object, room: number): void {
  const text = `${JSON.stringify({ format: FORMAT, ...content }, null, 2)}\n`;
  try {
    replaceFile(file, text + " ".repeat(SPARE_BYTES), { mode: 0o600 });
  } catch {
    overwriteFile(file, text + " ".repeat(room));
  }
}
