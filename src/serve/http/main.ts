import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { parse } from "node:path";
import type { Origin } from "../../config/origin.ts";
import { Deadline } from "../../time/deadline.ts";
import { settlesWithin, sleep } from "../../time/wait.ts";
import { portCloser } from "./close-port.ts";
import { Service } from "./service.ts";

/** Longer than proxies keep an idle connection, so that they never send on one that is being closed. */
const KEEP_ALIVE_MS = 75_000;
const HEADERS_MS = 20_000;
/** The time that a load balancer gets to notice a drain, while new requests are still served. */
const NOTICE_MS = 3000;
const CLOSE_MS = 5000;
const POLL_MS = 20;

/** Serves HTTP until a signal comes, and then finishes the open calls and tasks. */
export async function serveHttp(config: string | undefined, origin: Origin, host: string, port: number): Promise<void> {
  const service = new Service(config, origin, host.toLowerCase());
  // The folder may be deleted while we run, and no thread can start in a folder that is gone.
  process.chdir(parse(origin.cwd).root);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, headersTimeout: HEADERS_MS }, service.handle);
  const closePort = portCloser(server);
  await once(server.listen({ host, port, backlog: 4096 }), "listening");
  server.on("error", (error) => origin.warn(`a connection could not be accepted: ${error.message}`));
  // One upstream's oddity must not end the others' work.
  process.on("uncaughtException", (error) => origin.warn(`internal error: ${error.stack ?? error}`));

  let signals = 0;
  const signalled = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => resolve(++signals));
  });
  // The config is followed without it, and log rotation must not end the server.
  process.on("SIGHUP", () => {});
  const address = `${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  origin.warn(`listening on http://${address}/mcp`);
  await signalled;

  origin.warn("finishing the open calls; a second signal stops at once");
  service.startDrain();
  const notice = new Deadline(service.isBalanced ? NOTICE_MS : 0);
  while (!notice.hasExpired && signals < 2) await sleep(POLL_MS);
  await closePort();
  const deadline = new Deadline(service.config.settings.limits.drainMs);
  do await sleep(POLL_MS);
  while (service.windDown() && !deadline.hasExpired && signals < 2);
  server.closeIdleConnections();
  await settlesWithin(service.close(), CLOSE_MS);
}
