import { problemsOf, type Selection, selectConfig } from "../config/select.ts";
import { watchConfig } from "../config/watch.ts";
import { Session } from "../host/session.ts";
import { messageOf } from "../text/message.ts";
import { warn } from "../text/terminal.ts";
import { now, settlesWithin, sleep } from "../time/wait.ts";
import { setCongested } from "../wire/backpressure.ts";
import { LineWriter, type MessageSink, readLines } from "../wire/lines.ts";

/** Unread output past which everything that feeds it is made to wait. */
const BACKLOG_BYTES = 16 * 1024 * 1024;
/** The host is heard a little longer than that, since it may be cancelling or leaving. */
const GRACE_LINES = 1000;
/** After the end of stdin, as in `echo … | mcp-facade`. With the next two, it stays within the 5 s that a stop may take. */
const LAST_ANSWERS_MS = 2000;
const CLOSE_MS = 2600;
const FLUSH_MS = 300;
const POLL_MS = 10;

/** Serves one host on stdin and stdout until either closes or a signal comes, and leaves nothing running. */
export function serve(selection: Selection): void {
  const config = selectConfig(selection);
  for (const problem of problemsOf(config)) warn(problem);
  const { stdin, stdout } = process;
  if (stdin.isTTY) {
    warn(
      'waiting for an MCP host to speak on stdin. Press Ctrl+C to leave, and see "mcp-facade --help" for the commands.',
    );
  }
  const writer = new LineWriter(stdout, () => {
    if (stdout.writableLength > BACKLOG_BYTES) setCongested(true);
  });
  const session = new Session(config, selection.server !== undefined, (message) => void writer.write(message));
  const sink: MessageSink = {
    message: (message) => session.peer.receive(message),
    unreadable: (cause, edges) => session.peer.unreadable(cause, edges),
  };
  readLines(stdin, sink, GRACE_LINES);
  watchConfig(selection, config, (changed) => {
    for (const problem of problemsOf(changed)) warn(problem);
    session.configure(changed);
  });
  stdout.on("drain", () => setCongested(false));

  const stop = async (): Promise<void> => {
    const closing = session.close().catch((error) => warn(`stopping was cut short: ${messageOf(error)}`));
    await settlesWithin(closing, CLOSE_MS);
    writer.flush();
    await settlesWithin(new Promise((flushed) => stdout.write("", flushed)), FLUSH_MS);
    process.exit(0);
  };
  stdin.on("end", async () => {
    const deadline = now() + LAST_ANSWERS_MS;
    while ((session.busy || stdout.writableLength > 0) && now() < deadline) await sleep(POLL_MS);
    stop();
  });
  stdin.on("error", stop);
  stdout.on("error", () => {}).once("error", stop);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // One upstream's oddity must not end the others' work.
  process.on("uncaughtException", (error) => warn(`internal error: ${error.stack ?? error}`));
}
