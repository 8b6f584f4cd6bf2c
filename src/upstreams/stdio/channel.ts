import type { StderrLog } from "../../home/logs.ts";
import { settlesWithin } from "../../time/wait.ts";
import { LineWriter, readLines } from "../../wire/lines.ts";
import type { Channel, ChannelSink } from "../client/channel.ts";
import type { ProcessTree } from "./process.ts";

/** A process that closes a pipe is usually exiting, and its exit code is the better explanation. */
const EXIT_WAIT_MS = 300;
/** Limits our unread answers to the server's own requests. The host's requests don't count. */
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** Carries one message a line to and from a process, and puts its stderr in `log`. Closing it stops the process. */
export function processChannel(
  child: ProcessTree,
  log: StderrLog,
  sink: ChannelSink,
): Channel & { evidence(): string } {
  const writer = new LineWriter(child.stdin);
  let unreadBytes = 0;
  const evidence = (): string => {
    const tail = log.excerpt();
    return tail && `\nThe end of its log:\n${tail}`;
  };
  const fail = (what: string): void => sink.closed(new Error(`it ${what}${evidence()}`));
  const pipeClosed = async (pipe: string): Promise<void> => {
    if (!(await settlesWithin(child.ended, EXIT_WAIT_MS))) fail(`closed its ${pipe}`);
  };

  child.stderr.on("data", (chunk: Buffer) => log.append(chunk));
  readLines(child.stdout, sink);
  child.stdout.on("close", () => pipeClosed("stdout"));
  child.stdin.on("error", () => pipeClosed("stdin"));
  child.ended.then(fail);

  return {
    send(message, call): undefined {
      if (!child.stdin.writableNeedDrain) unreadBytes = 0;
      if (unreadBytes > MAX_UNREAD_BYTES) fail("keeps sending requests, and reads no answer");
      if (!call) unreadBytes += message.size;
      writer.write(message);
    },
    evidence,
    async close() {
      writer.flush();
      await child.stop();
      await log.flush();
    },
  };
}
