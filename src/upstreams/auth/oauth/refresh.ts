import { spawn } from "node:child_process";
import { parse } from "node:path";
import { createInterface } from "node:readline";
import { programFile } from "../../../config/paths.ts";
import { type Account, tokenFile } from "../../../home/tokens.ts";
import { delayExit } from "../../../time/exit.ts";
import { seconds, settlesWithin } from "../../../time/wait.ts";
import { CredentialError } from "../../upstream.ts";
import { loginRequired } from "./advice.ts";
import { REQUEST_TIMEOUT_MS } from "./requests.ts";
import { saveRefreshed } from "./save.ts";
import { type Outcome, refreshHere } from "./spend.ts";
import { type Unsaved, unsavedLogins } from "./token-file.ts";

/** What refresh.worker.ts reads on its stdin. */
export interface RefreshJob extends Omit<Account, "origin" | "secrets"> {
  origin: Omit<Account["origin"], "forwarded" | "warn">;
  secrets: string[];
  spent: string;
}

/** The line that it answers with. */
export interface RefreshReport {
  outcome: Outcome;
  unsaved: Unsaved | undefined;
}

/** The options of Node's that decide how a provider is reached and whom it trusts. */
const NETWORK_OPTION = /^--(use-\w+-ca|tls-(min|max)-v[\d.]+|(tls|dns|openssl)-[\w-]+=.*)$/;

/** By token file. A claim names a process, so each process must make one refresh at a time. */
const refreshes = new Map<string, Promise<Outcome>>();

/** Returns an access token to use in place of `spent`. */
export async function refreshLogin(account: Account, spent: string): Promise<string> {
  const file = tokenFile(account);
  const running = refreshes.get(file) ?? refresh(account, spent).finally(() => refreshes.delete(file));
  refreshes.set(file, running);
  if (!(await settlesWithin(running, REQUEST_TIMEOUT_MS))) {
    throw new CredentialError(
      `the provider has not answered the refresh of its login in ${seconds(REQUEST_TIMEOUT_MS)}. The refresh goes on, and a later call will use it.`,
    );
  }
  const outcome = await running;
  if ("token" in outcome) return outcome.token;
  if (outcome.needsLogin) throw loginRequired(account, outcome.cause);
  throw new CredentialError(`${outcome.cause}. The login is kept, and the next call tries again.`);
}

/** Hosts kill their servers, and a kill before the new tokens are saved would end the login. So another process does it. */
async function refresh(account: Account, spent: string): Promise<Outcome> {
  // Tokens that are not saved yet are of no use to another process.
  if (unsavedLogins.has(tokenFile(account))) return refreshHere(account, spent);
  const asking = askWorker(account, spent).catch(() => undefined);
  // In a container, that process would end with this one.
  const report = await asking.finally(delayExit(() => settlesWithin(asking, REQUEST_TIMEOUT_MS)));
  if (!report) return refreshHere(account, spent);
  const { outcome, unsaved } = report;
  if (unsaved) saveRefreshed(account, { ...unsaved.login, accessToken: unsaved.replaces }, unsaved.login);
  // This process may trust an authority, or know a route, that a new one does not. The refresh token is still unspent.
  return "cause" in outcome && outcome.isUnreachable ? refreshHere(account, spent) : outcome;
}

/** Gives nothing if the process could not start, or was killed. */
async function askWorker(account: Account, spent: string): Promise<RefreshReport | undefined> {
  const { origin, secrets } = account;
  const job: RefreshJob = { ...account, secrets: [...secrets], spent };
  const options = process.execArgv.filter((option) => NETWORK_OPTION.test(option));
  const worker = spawn(process.execPath, [...options, programFile("upstreams/auth/oauth/refresh.worker.ts")], {
    cwd: parse(origin.home).root,
    env: origin.env,
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
    windowsHide: true,
  });
  worker.on("error", () => {}).unref();
  worker.stdin.on("error", () => {}).end(JSON.stringify(job));
  try {
    for await (const line of createInterface({ input: worker.stdout })) {
      // A module that NODE_OPTIONS preloads may print too.
      if (line.startsWith('{"outcome"')) return JSON.parse(line);
    }
    return undefined;
  } finally {
    worker.stdout.destroy();
  }
}
