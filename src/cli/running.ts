import type { Socket } from "node:net";
import type { Origin } from "../config/origin.ts";
import { dial, type Listener, listenersOf } from "../ipc/addresses.ts";
import { shakeHands } from "../ipc/handshake.ts";
import { socketPeer } from "../ipc/peer.ts";
import { settlesWithin } from "../time/wait.ts";
import { Json } from "../wire/json.ts";

/** Asks every running window and broker. One that is paused, or too busy to answer in time, has no `answer`. */
export async function askRunning(
  origin: Origin,
  method: string,
  params: object,
  limitMs: number,
): Promise<{ pid: number; answer?: Json }[]> {
  const asking = listenersOf("", origin).map(async (listener) => {
    const socket = await dial(listener);
    if (!socket) return [];
    const answer = request(socket, origin, method, params);
    await settlesWithin(answer, limitMs);
    socket.destroy();
    return [{ pid: listener.pid, answer: await answer.catch(() => undefined) }];
  });
  return (await Promise.all(asking)).flat();
}

/** Has a window send its calls from now on. Resolves once it does, and rejects if it has gone. */
export async function follow(listener: Listener, origin: Origin, heard: (event: Json) => void): Promise<void> {
  const socket = await dial(listener);
  if (!socket) throw new Error("it has ended");
  await request(socket, origin, "facade/trace", {}, heard);
}

async function request(
  socket: Socket,
  origin: Origin,
  method: string,
  params: object,
  heard?: (event: Json) => void,
): Promise<Json> {
  await shakeHands(socket, origin, "client");
  const { peer } = socketPeer(socket, { request: () => Json.EMPTY, notification: (_, event) => heard?.(event) });
  return peer.request(method, Json.of(params));
}
