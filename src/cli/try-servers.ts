import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import { type ServerStatus, serverStatuses, statusOf } from "../meta/status.ts";
import { messageOf } from "../text/message.ts";
import { slots } from "../time/slots.ts";
import { settlesWithin } from "../time/wait.ts";
import type { CommandInput } from "./command.ts";
import { withNamed } from "./selection.ts";
import { showProgress } from "./terminal/output.ts";
import { showStatuses } from "./terminal/statuses.ts";

const AT_ONCE = 6;
/** After this a server gives up its place, so that a few which hang don't hold up the rest. */
const SLOT_MS = 5000;
/** For the prompts and resources that every connection fetches too. */
const SIDE_LISTS_MS = 300;

type Attempt = (gateway: Gateway, server: Server) => Promise<void>;

const loadTools: Attempt = (_, server) => server.withLease((lease) => lease.borrow().catalog.load("tools"));

/** Tries the servers that a command names, prints how they stand, and resolves to the exit status. */
export function tryAndShow(input: CommandInput, attempt?: Attempt): Promise<number> {
  return withNamed(input, async (gateway) => {
    const { config, origin } = gateway;
    const hasPins = config.servers.some(({ pin }) => pin);
    const [statuses, newest] = await Promise.all([
      tryServers(gateway, attempt),
      hasPins ? import("./pins/newest.ts").then((pins) => pins.newestVersions(config.servers, origin)) : undefined,
    ]);
    for (const status of statuses)
      if (newest?.get(status.name) !== status.pin) status.newest = newest?.get(status.name);
    return showStatuses(statuses, config.file, input.json);
  });
}

/** Starts each server, a few at a time, does `attempt` with it and stops it again. Returns how every entry stands. */
export async function tryServers(gateway: Gateway, attempt: Attempt = loadTools): Promise<ServerStatus[]> {
  const slot = slots(AT_ONCE, SLOT_MS);
  const tried = new Map<string, ServerStatus>();
  const report = (): void => {
    const waiting = gateway.upstreams.map(({ name }) => name).filter((name) => !tried.has(name));
    showProgress(waiting.length > 0 ? `Waiting for ${waiting.length}: ${waiting.join(", ")}` : "");
  };
  const tryAndReport = async (server: Server): Promise<void> => {
    tried.set(server.name, await tryServer(gateway, server, attempt));
    report();
  };
  report();
  await Promise.all(gateway.upstreams.map((server) => slot(() => tryAndReport(server))));
  return serverStatuses(gateway, (_, server) => tried.get(server.name) as ServerStatus);
}

async function tryServer(gateway: Gateway, server: Server, attempt: Attempt): Promise<ServerStatus> {
  const cause = await attempt(gateway, server).then(
    () => undefined,
    (error) => server.failure ?? messageOf(error),
  );
  const { catalog, link } = server.instance ?? {};
  await catalog?.lateTools;
  if (catalog) await settlesWithin(catalog.settled(), SIDE_LISTS_MS);
  // The status is read first, because the stop fails any list that is still being fetched.
  const status = statusOf(gateway, server);
  await link?.stopAll();
  if (cause !== undefined) return { ...status, state: "failed", cause };
  return status.state === "failed" ? status : { ...status, state: "ready" };
}
