import { statSync } from "node:fs";
import type { Duplex } from "node:stream";
import { childEnvironment } from "../../config/environment.ts";
import { ConfigError } from "../../config/error.ts";
import { maskAtOnce } from "../../config/mask.ts";
import { programFile } from "../../config/paths.ts";
import type { ModuleConfig } from "../../config/types.ts";
import { Deadline } from "../../time/deadline.ts";
import { seconds } from "../../time/wait.ts";
import { LineSplitter } from "../../wire/lines.ts";
import type { Channel, ChannelSink } from "../client/channel.ts";
import { connectRemote } from "../client/handshake.ts";
import { processChannel } from "../stdio/channel.ts";
import { startProcess } from "../stdio/process.ts";
import type { ConnectContext, Upstream } from "../upstream.ts";
import type { Report } from "./pipes.ts";

/** How long a module may stay busy after one of its calls was cancelled or timed out. */
const STUCK_MS = 3000;
const CLEANUP_MS = 2000;
/** Bun would add the variables of a `.env` file in the working directory, which nobody would mask. */
const RUNTIME_FLAGS: string[] = process.versions.bun ? ["--no-env-file"] : [];

/** Connects to a user's own tools, which run in a child process. */
export function connectModule(config: ModuleConfig, context: ConnectContext): Promise<Upstream> {
  const file = config.module;
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new ConfigError(`the module ${file} ${stats ? "is not a file" : "does not exist"}`);
  return connectRemote((sink) => openChannel(config, context, sink), context);
}

async function openChannel(config: ModuleConfig, context: ConnectContext, sink: ChannelSink): Promise<Channel> {
  const { env, secrets } = childEnvironment(config, context.launch.origin);
  for (const secret of secrets) context.secrets.add(secret);
  const args = [...RUNTIME_FLAGS, programFile("tools/module/module.worker.ts"), config.module];
  const cwd = config.cwd ?? context.launch.origin.cwd;
  const child = await startProcess(process.execPath, args, { cwd, env, extraPipes: 3, exitGraceMs: CLEANUP_MS });
  const [, output, reports] = child.extraPipes as [Duplex, Duplex, Duplex];
  context.processStarted(child.pid);
  const log = context.watchStderr();
  child.stdout.on("data", (chunk: Buffer) => log.append(chunk));

  let failure: string | undefined;
  const ended = child.ended.then((how) => failure ?? how);
  const channel = processChannel({ ...child, stdout: output, ended }, log, sink);

  /** One for each cancellation that the module has yet to confirm, oldest first. */
  const deadlines: Deadline[] = [];
  const stopStuck = (): void => {
    void child.stop(0);
    const cause = `it was stopped, being still busy ${seconds(STUCK_MS)} after a call was given up`;
    sink.closed(new Error(`${cause}${channel.evidence()}`));
  };
  const onReport = (report: Report): void => {
    if ("warning" in report) {
      log.append(Buffer.from(`${report.warning}\n`));
      context.launch.origin.warn(maskAtOnce(report.warning, context.secrets));
    } else if ("failure" in report) failure = report.failure;
    else deadlines.shift()?.clear();
  };
  const lines = new LineSplitter({ message: ({ value }) => onReport(value as Report), unreadable: () => {} });
  reports.on("data", (chunk: Buffer) => lines.push(chunk));

  return {
    ...channel,
    send(message, call): undefined {
      channel.send(message, call);
      if (message.get("method")?.string === "notifications/cancelled")
        deadlines.push(new Deadline(STUCK_MS, stopStuck));
    },
    close() {
      for (const deadline of deadlines) deadline.clear();
      return channel.close();
    },
  };
}
