import { createInterface, type Interface } from "node:readline";
import type { Origin } from "../config/origin.ts";
import type { ServerConfig } from "../config/types.ts";
import { warn } from "../serve/warn.ts";
import { messageOf } from "../text/message.ts";
import { readyToExit } from "../time/exit.ts";
import { accountOf } from "../upstreams/auth/oauth/account.ts";
import { authorize } from "../upstreams/auth/oauth/authorize.ts";
import { resolveUpstream } from "../upstreams/exec.ts";
import { exitOnSignal } from "./signals.ts";
import { openBrowser } from "./terminal/browser.ts";
import { note } from "./terminal/output.ts";

export interface LoginOptions {
  /** False only prints the address. */
  browser?: boolean;
  /** To ask for beside the usual scopes. */
  scope?: string | undefined;
}

/** Takes the user through a login, talking on stderr. Resolves once the tokens are stored. */
export async function login(
  server: ServerConfig,
  origin: Origin,
  { browser = true, scope }: LoginOptions = {},
): Promise<void> {
  let pasted: Interface | undefined;
  // Tokens that are on their way are saved first.
  const stopListening = exitOnSignal(readyToExit);
  try {
    await authorize(accountOf(server, origin, await resolveUpstream(server, origin)), scope, (url, paste) => {
      note(
        `To log in to ${server.name}, ${browser ? "approve it in your browser, at" : "open this in a browser"}:\n\n${url.href}\n\n` +
          "A browser on another machine will end at a page that does not load. Paste that page's address here.",
      );
      pasted = readAddresses(paste);
      if (browser)
        openBrowser(url).catch((error) => warn(`no browser opened (${messageOf(error)}); open the address above`));
    });
  } finally {
    pasted?.close();
    await stopListening();
  }
}

function readAddresses(paste: (address: string) => boolean): Interface {
  // With an output, a terminal is read raw; macOS would otherwise cut a line at 1,024 characters.
  const output = process.stdin.isTTY ? process.stderr : undefined;
  return createInterface({ input: process.stdin, output })
    .on("SIGINT", () => process.kill(process.pid, "SIGINT"))
    .on("line", (line) => {
      if (line.trim() && !paste(line))
        warn("that address is not this login's; paste all of it, with its code and state");
    });
}
