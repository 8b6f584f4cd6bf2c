import { parse } from "node:path";
import { cachedConfig } from "../cache/config.ts";
import { LiveConfig } from "../config/live.ts";
import type { Origin } from "../config/origin.ts";
import type { Selection } from "../config/select.ts";
import { lineOutlet } from "../host/outlet.ts";
import { Session } from "../host/session.ts";
import { Pool } from "../pool/pool.ts";
import { messageOf } from "../text/message.ts";
import { Deadline } from "../time/deadline.ts";
import { readyToExit } from "../time/exit.ts";
import { settlesWithin, sleep } from "../time/wait.ts";
import { type MessageSink, readLines } from "../wire/lines.ts";
import { warn } from "./warn.ts";

/** A host that is backed up is heard a little longer, since it may be cancelling or leaving. */
const GRACE_LINES = 1000;
/** After the end of stdin, as in `echo … | mcp-facade`. With the next two, it stays within the 5 s that a stop may take. */
const LAST_ANSWERS_MS = 2000;
const CLOSE_MS = 2600;
const FLUSH_MS = 300;
const ANNOUNCE_MS = 100;
const POLL_MS = 10;

/** Serves one host on stdin and stdout until either closes or a signal comes, and leaves nothing running. */
export function serve(selection: Selection, origin: Origin): void {
  const pool = new Pool("window");
  const live = new LiveConfig(selection.config, origin, (file, validate) =>
    cachedConfig(file, origin, validate, pool.derived),
  );
  const { config, check: checkConfig } = live.follow(selection, origin, (changed) => session.configure(changed));
  // The project's folder may be deleted while we run, and no thread can start in a folder that is gone.
  process.chdir(parse(origin.cwd).root);
  const { stdin, stdout } = process;
  if (stdin.isTTY) {
    warn(
      'waiting for an MCP host to speak on stdin. Press Ctrl+C to leave, and see "mcp-facade --help" for the commands.',
    );
  }
  const outlet = lineOutlet(stdout);
  const session: Session = new Session({
    pool,
    origin,
    outlet,
    config,
    checkConfig,
    single: selection.server !== undefined,
  });
  const sink: MessageSink = {
    backpressure: outlet.backpressure,
    message: (message) => session.peer.receive(message),
    unreadable: (cause, edges) => session.peer.unreadable(cause, edges),
  };
  readLines(stdin, sink, GRACE_LINES);

  // Not now, when the host is waiting. A window that cannot be found still serves.
  const announce = async (): Promise<void> => (await import("./announce.ts")).announce(session.gateway);
  setTimeout(() => announce().catch(() => {}), ANNOUNCE_MS).unref();
  // Loading these would be half the time of a first call to a server that another window has started.
  const preload = (): Promise<unknown> =>
    Promise.allSettled([
      import("../host/relay.ts"),
      import("../pool/open.ts"),
      import("../upstreams/broker/connect.ts"),
    ]);
  if (config.servers.some(({ share }) => share)) setTimeout(preload, ANNOUNCE_MS).unref();

  const stop = async (): Promise<void> => {
    live.close();
    // The pool goes first, so that calls in flight are answered with the cause.
    const closing = pool
      .close()
      .then(() => sleep(0))
      .then(() => session.close())
      .catch((error) => warn(`stopping was cut short: ${messageOf(error)}`));
    await settlesWithin(closing, CLOSE_MS);
    outlet.flush();
    await settlesWithin(new Promise((flushed) => stdout.write("", flushed)), FLUSH_MS);
    await readyToExit();
    process.exit(0);
  };
  stdin.on("end", async () => {
    const deadline = new Deadline(LAST_ANSWERS_MS);
    while ((session.busy || stdout.writableLength > 0) && !deadline.hasExpired) await sleep(POLL_MS);
    stop();
  });
  stdin.on("error", stop);
  stdout.on("error", () => {}).once("error", stop);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // One upstream's oddity must not end the others' work.
  process.on("uncaughtException", (error) => warn(`internal error: ${error.stack ?? error}`));
}
