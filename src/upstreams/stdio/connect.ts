import { childEnvironment } from "../../config/environment.ts";
import type { StdioConfig } from "../../config/types.ts";
import { settlesWithin } from "../../time/wait.ts";
import { LineWriter, readLines } from "../../wire/lines.ts";
import type { Channel, ChannelSink } from "../client/channel.ts";
import { connectRemote } from "../client/handshake.ts";
import type { ConnectContext, Upstream } from "../upstream.ts";
import { startProcess } from "./process.ts";

/** A process that closes a pipe is usually exiting, and its exit code is the better explanation. */
const EXIT_WAIT_MS = 300;
/** Of what the server itself has asked for. The host's requests are the host's to limit. */
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

export function connectStdio(config: StdioConfig, context: ConnectContext): Promise<Upstream> {
  return connectRemote((sink) => openChannel(config, context, sink), context);
}

async function openChannel(config: StdioConfig, context: ConnectContext, sink: ChannelSink): Promise<Channel> {
  const { env, secrets } = childEnvironment(config, context.origin);
  for (const secret of secrets) context.secrets.add(secret);
  const child = await startProcess(config.command, config.args ?? [], { cwd: config.cwd, env });
  const stderr = context.watchStderr();
  const writer = new LineWriter(child.stdin);
  let unreadBytes = 0;
  const evidence = (): string => {
    const tail = stderr.tail();
    return tail && `\nIts last words on stderr:\n${tail}`;
  };
  const pipeClosed = async (pipe: string): Promise<void> => {
    if (!(await settlesWithin(child.ended, EXIT_WAIT_MS))) sink.closed(new Error(`it closed its ${pipe}${evidence()}`));
  };

  child.stderr.on("data", (chunk: Buffer) => stderr.append(chunk));
  readLines(child.stdout, sink);
  child.stdout.on("close", () => pipeClosed("stdout"));
  child.stdin.on("error", () => pipeClosed("stdin"));
  child.ended.then((how) => sink.closed(new Error(`it ${how}${evidence()}`)));

  return {
    send(message, call): undefined {
      if (!child.stdin.writableNeedDrain) unreadBytes = 0;
      if (unreadBytes > MAX_UNREAD_BYTES)
        sink.closed(new Error(`it keeps sending requests, and reads no answer${evidence()}`));
      if (!call) unreadBytes += message.size;
      writer.write(message);
    },
    evidence,
    async close() {
      writer.flush();
      await child.stop();
      await stderr.flush();
    },
  };
}
