import { statSync } from "node:fs";
import { MessageChannel, Worker } from "node:worker_threads";
import { ConfigError } from "../../config/error.ts";
import { mask } from "../../config/mask.ts";
import { workerFile } from "../../config/paths.ts";
import { messageOf } from "../../text/message.ts";
import { warn } from "../../text/terminal.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import { Json } from "../../wire/json.ts";
import type { Channel, ChannelSink } from "../client/channel.ts";
import { connectRemote } from "../client/handshake.ts";
import type { ConnectContext, Upstream } from "../upstream.ts";
import type { Keeper } from "./child.ts";
import { runCommand } from "./command.ts";
import { Groups } from "./groups.ts";
import type { Command, FromModule, ModuleData, ToModule } from "./messages.ts";

/** How long a thread may stay busy after a call of its was cancelled or timed out. */
const STUCK_MS = 3000;
const CLEANUP_MS = 2000;

/** Connects to a user's own tools, in a thread of their own: its end is theirs alone, and a new one reads the file anew. */
export function connectModule(file: string, context: ConnectContext): Promise<Upstream> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new ConfigError(`the module ${file} ${stats ? "is not a file" : "does not exist"}`);
  return connectRemote((sink) => openChannel(file, context, sink), context);
}

function openChannel(file: string, context: ConnectContext, sink: ChannelSink): Channel {
  const log = context.watchStderr();
  const unread = new Int32Array(new SharedArrayBuffer(4));
  const finished = new Int32Array(new SharedArrayBuffer(4));
  const { port1: toThread, port2: outcomes } = new MessageChannel();
  const workerData: ModuleData = { file, unread, outcomes, finished };
  const worker = new Worker(workerFile("tools/module/module.worker.ts"), {
    workerData,
    transferList: [outcomes],
    stdout: true,
    stderr: true,
  });
  const exited = new Promise<number>((resolve) => worker.on("exit", resolve));
  const post = (message: ToModule): void => worker.postMessage(message);
  let stuck: NodeJS.Timeout | undefined;
  let failure: string | undefined;
  const evidence = (): string => {
    const tail = log.tail();
    return tail && `\nThe last that it printed:\n${tail}`;
  };
  const lost = (cause: string): void => sink.closed(new Error(`${mask(cause, context.secrets)}${evidence()}`));
  const groups = new Groups();
  const keeper: Keeper = { print: (chunk) => log.append(Buffer.from(chunk)), adopt: (group) => groups.adopt(group) };
  const run = async (command: Command): Promise<void> => {
    toThread.postMessage(await runCommand(command, keeper));
    Atomics.store(finished, 0, 1);
    Atomics.notify(finished, 0);
  };

  worker.on("message", (message: FromModule) => {
    if ("rpc" in message) sink.message(Json.parse(message.rpc));
    else if ("printed" in message) {
      keeper.print(message.printed);
      Atomics.sub(unread, 0, 1);
      Atomics.notify(unread, 0);
    } else if ("fault" in message) {
      log.append(Buffer.from(`${message.fault}\n`));
      warn(mask(message.fault, context.secrets));
    } else if ("failed" in message) lost(message.failed);
    else if ("group" in message) groups.adopt(message.group);
    else if ("run" in message) void run(message.run);
    else if ("alive" in message) {
      clearTimeout(stuck);
      stuck = undefined;
    }
  });
  // Threads that the module starts print here.
  for (const stream of [worker.stdout, worker.stderr]) stream?.on("data", keeper.print);
  worker.on("error", (error) => {
    failure = `it crashed: ${messageOf(error)}`;
    log.append(Buffer.from(`${error?.stack ?? error}\n`));
  });
  exited.then((code) => lost(failure ?? `it exited with code ${code}`));

  return {
    send(message): undefined {
      post({ rpc: message.text });
      if (message.get("method")?.string !== "notifications/cancelled") return;
      post({ ask: "alive" });
      stuck ??= setTimeout(
        lost,
        STUCK_MS,
        `it was stopped, being still busy ${seconds(STUCK_MS)} after a call was given up`,
      );
    },
    evidence,
    async close() {
      clearTimeout(stuck);
      post({ ask: "close" });
      if (!(await settlesWithin(exited, stuck ? 0 : CLEANUP_MS))) void worker.terminate();
      groups.stop();
      await log.flush();
    },
  };
}
