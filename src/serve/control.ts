import type { Socket } from "node:net";
import { maskAtOnce } from "../config/mask.ts";
import type { Gateway, TracedCall } from "../gateway/gateway.ts";
import { shakeHands } from "../ipc/handshake.ts";
import { socketPeer } from "../ipc/peer.ts";
import { messageOf } from "../text/message.ts";
import { Json } from "../wire/json.ts";
import { windowReport } from "./report.ts";

/** One line of `trace`. A call has one when it is sent, and one with `ms` when it ends. */
export interface TraceEvent {
  window: number;
  project: string;
  call: number;
  server: string | undefined;
  tool: string;
  args: string;
  ms?: number | undefined;
  result?: string | undefined;
  error?: string | undefined;
}

const SHOWN_CHARS = 4000;
/** More is masked than is shown, so that a secret which straddles the cut is still seen whole. */
const MASKED_BYTES = 8 * SHOWN_CHARS;

/** Answers one `ps`, `trace` or `restart`. */
export async function serveControl(socket: Socket, gateway: Gateway): Promise<void> {
  await shakeHands(socket, gateway.origin, "server").catch(() => {});
  if (socket.destroyed) return;
  const trace = (call: TracedCall): void => {
    if (!backpressure.isCongested) peer.notify("facade/call", Json.of(eventOf(gateway, call)));
  };
  const { peer, backpressure } = socketPeer(socket, {
    async request({ method, params }) {
      if (method === "facade/restart") return restart(gateway, params.get("entry")?.string);
      if (method === "facade/trace") gateway.tracers.add(trace);
      return Json.of(windowReport(gateway));
    },
    notification() {},
  });
  socket.on("close", () => gateway.tracers.delete(trace));
}

/** The broker is told of the servers that it runs. */
async function restart({ upstreams }: Gateway, entry: string | undefined): Promise<Json> {
  const server = upstreams.find((each) => each.entry === entry);
  const { instance } = server ?? {};
  const isRunning = Boolean(instance?.link.running || instance?.link.starting) && !instance?.isBrokered;
  if (!instance?.isBrokered) await server?.stop("was stopped from the command line");
  return Json.of({ restarted: Number(isRunning) });
}

function eventOf({ origin, upstreams }: Gateway, { args, result, error, ...call }: TracedCall): TraceEvent {
  // A model can pass one server's secret to another.
  const secrets = new Set(
    upstreams.flatMap(({ lease }) => [...(lease?.instance?.secrets ?? lease?.launch.secrets ?? [])]),
  );
  const shown = (text: string): string => {
    const masked = maskAtOnce(text.slice(0, MASKED_BYTES), secrets);
    return masked.length > SHOWN_CHARS ? `${masked.slice(0, SHOWN_CHARS)}…` : masked;
  };
  const startOf = (json: Json): string =>
    json
      .parts()
      .map((part) => part.slice(0, MASKED_BYTES).toString())
      .join("");
  return {
    ...call,
    window: process.pid,
    project: origin.cwd,
    tool: shown(call.tool),
    args: shown(startOf(args)),
    result: result && shown(startOf(result)),
    error: error === undefined ? undefined : shown(messageOf(error)),
  };
}
