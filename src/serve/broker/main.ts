import type { Socket } from "node:net";
import type { Origin } from "../../config/origin.ts";
import type { ServerSettings } from "../../config/types.ts";
import { remove } from "../../disk/busy.ts";
import { dial, listenAs, listenersOf } from "../../ipc/addresses.ts";
import { shakeHands } from "../../ipc/handshake.ts";
import { socketPeer } from "../../ipc/peer.ts";
import { Pool } from "../../pool/pool.ts";
import { settlesWithin, sleep } from "../../time/wait.ts";
import {
  brokerKind,
  OPEN,
  type OpenParams,
  packError,
  SETTINGS,
  START_FAILURES,
} from "../../upstreams/broker/protocol.ts";
import { releaseStart } from "../../upstreams/broker/reach.ts";
import { Json } from "../../wire/json.ts";
import type { IncomingRequest } from "../../wire/peer.ts";
import { brokerReport } from "./report.ts";
import { WindowLease } from "./window.ts";

/** For the window that started it to connect, and for anyone who connects to prove who they are. */
const CONNECT_MS = 3000;
const CLOSE_MS = 3000;
const YIELD_MS = 20;

/** Runs the shared servers of one user's windows, and exits once it has neither windows nor servers. */
export async function runBroker(origin: Origin): Promise<void> {
  const sockets = new Set<Socket>();
  const leases = new Set<WindowLease>();
  let isExpectingWindow = true;
  const leaveIfIdle = (): void => {
    if (!isExpectingWindow && sockets.size === 0 && pool.instances.size === 0) process.exit(0);
  };
  const pool = new Pool("broker", leaveIfIdle);

  const accept = async (socket: Socket): Promise<void> => {
    let lease: WindowLease | undefined;
    sockets.add(socket);
    socket.on("close", () => {
      sockets.delete(socket);
      if (lease && leases.delete(lease)) lease.close();
      leaveIfIdle();
    });
    const proof = elected.then(() => shakeHands(socket, origin, "server"));
    if (!(await settlesWithin(proof, CONNECT_MS))) socket.destroy();
    if (socket.destroyed) return;
    const answer = async (request: IncomingRequest): Promise<Json> => {
      if (lease) return lease.serve(request);
      if (request.method === "facade/report") return Json.of(brokerReport(pool, leases));
      if (request.method === "facade/restart") return restart(pool, request.params.get("entry")?.string);
      if (request.method !== OPEN) throw new Error(`${request.method} came before ${OPEN}`);
      isExpectingWindow = false;
      lease = new WindowLease(pool, peer, backpressure, request.params.value as OpenParams);
      leases.add(lease);
      return Json.of(await lease.open());
    };
    const { peer, backpressure } = socketPeer(socket, {
      request: (request) => answer(request).catch((error) => Promise.reject(packError(error))),
      notification: (method, params) => method === SETTINGS && lease?.configure(params.value as ServerSettings),
    });
  };

  const elected = elect(origin, accept);
  // Nothing else keeps the process alive while a server merely lingers.
  setInterval(() => {}, 2 ** 30);
  await elected;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => settlesWithin(pool.close(), CLOSE_MS).then(() => process.exit(0)));
  }
  await sleep(CONNECT_MS);
  isExpectingWindow = false;
  leaveIfIdle();
}

/** Publishes first and looks second, so of two that start together at least one sees the other, and exits. */
async function elect(origin: Origin, accept: (socket: Socket) => void): Promise<void> {
  const own = await listenAs(brokerKind(), origin, accept).catch(({ code }) =>
    process.exit(START_FAILURES.find(({ errors }) => errors.includes(code))?.exitCode ?? 1),
  );
  const others = listenersOf(brokerKind(), origin).filter(({ file }) => file !== own.file);
  const alive = (await Promise.all(others.map(dial))).filter((socket) => socket?.destroy());
  if (alive.length > 0) remove(own.file);
  // Both may exit, and then the windows should not start two again at the same moment.
  if (alive.length > 0) await sleep(YIELD_MS * Math.random());
  releaseStart(origin);
  if (alive.length > 0) process.exit(0);
}

async function restart(pool: Pool, entry: string | undefined): Promise<Json> {
  const running = [...pool.instances].filter(({ launch, link }) => launch.entry === entry && link.running);
  await Promise.all(running.map(({ link }) => link.stopAll("was stopped from the command line")));
  return Json.of({ restarted: running.length });
}
