import type { Socket } from "node:net";
import { messageOf } from "../../text/message.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { Json } from "../../wire/json.ts";
import { LineWriter, readLines } from "../../wire/lines.ts";
import type { Channel, ChannelSink } from "../client/channel.ts";
import { Connection } from "../client/connection.ts";
import type { ConnectContext, Upstream } from "../upstream.ts";
import { OPEN, type OpenParams, type OpenResult, SETTINGS, unpackError, WARNING } from "./protocol.ts";
import { reachBroker } from "./reach.ts";

/** The broker's own time-out for a start comes first, since it knows the cause. */
const START_MARGIN_MS = 2000;
const MAX_TRIES = 3;

/** No broker can be had, so the window has to run the server itself. */
export class NoBrokerError extends Error {}

/** Connects to a server that the broker runs for all windows. With `restart`, it gets a new process. */
export async function connectBrokered(context: ConnectContext, restart: boolean): Promise<Upstream> {
  const cancellation = new Cancellation();
  const unlisten = context.cancellation.listen((reason) => cancellation.cancel(reason));
  const limitMs = context.settings().startTimeoutMs + START_MARGIN_MS;
  const opening = open(context, restart, cancellation, MAX_TRIES);
  if (!(await settlesWithin(opening, limitMs))) {
    cancellation.cancel(new Error(`the broker that shares it gave no answer in ${seconds(limitMs)} (startTimeoutMs)`));
  }
  return opening.finally(unlisten);
}

async function open(
  context: ConnectContext,
  restart: boolean,
  cancellation: Cancellation,
  tries: number,
): Promise<Upstream> {
  const { launch } = context;
  const socket = await reachBroker(launch.origin, cancellation).catch((error) => {
    throw cancellation.reason ?? new NoBrokerError(messageOf(error));
  });
  let isOpen = false;
  const connection = new Connection({
    ...context,
    // The broker sends only what is this window's.
    launch: { ...launch, isShared: false },
    lost: (cause) => isOpen && context.lost(cause),
    notification: (method, params) =>
      method === WARNING
        ? launch.origin.warn(params.get("message")?.string ?? "")
        : context.notification(method, params),
  });
  const channel = await connection.open((sink) => socketChannel(socket, sink));
  let settings = context.settings();
  const params: OpenParams = {
    launch,
    forwarded: [...launch.origin.forwarded],
    settings,
    restart,
    window: process.pid,
  };
  try {
    const { profile, stateId, wasRunning, secrets } = (await connection.request(OPEN, Json.of(params), cancellation))
      .value as OpenResult;
    for (const secret of secrets) context.secrets.add(secret);
    isOpen = true;
    const sendSettings = (): void => {
      if (settings === context.settings()) return;
      settings = context.settings();
      channel.send(Json.of({ jsonrpc: "2.0", method: SETTINGS, params: settings }));
    };
    return {
      profile,
      stateId,
      wasRunning,
      request(method, given, caller) {
        sendSettings();
        return connection.call(method, given, caller).catch((error) => Promise.reject(unpackError(error)));
      },
      rootsChanged() {},
      setLogLevel() {},
      close() {
        sendSettings();
        return connection.close();
      },
    };
  } catch (error) {
    const isBrokerGone = socket.destroyed && !cancellation.reason;
    await connection.close();
    if (isBrokerGone && tries > 1) return open(context, restart, cancellation, tries - 1);
    // The broker's words begin as the window's will.
    throw new Error(messageOf(unpackError(error)).replace(/^could not start: /, ""));
  }
}

function socketChannel(socket: Socket, sink: ChannelSink): Channel {
  const writer = new LineWriter(socket);
  readLines(socket, sink);
  socket.on("close", () => sink.closed(new Error("the broker that shares it has ended"))).resume();
  return {
    send: (message) => void writer.write(message),
    async close() {
      writer.flush();
      socket.destroySoon();
    },
  };
}
