import type { Origin } from "../../config/origin.ts";
import type { ServerConfig } from "../../config/types.ts";
import { expandUpstream } from "../../config/variables.ts";
import { slots } from "../../time/slots.ts";
import { settlesWithin } from "../../time/wait.ts";
import { currentVersion } from "../../upstreams/pins/npm.ts";
import { packageOf } from "../../upstreams/pins/package.ts";
import { Cancellation } from "../../wire/cancellation.ts";

const AT_ONCE = 4;
const LOOK_UP_MS = 10_000;

/** What `update` would pin, by server. A pinned server needs no registry, so one that cannot be asked is left out. */
export async function newestVersions(servers: ServerConfig[], origin: Origin): Promise<Map<string, string>> {
  const versions = new Map<string, string>();
  const cancellation = new Cancellation();
  const slot = slots(AT_ONCE, LOOK_UP_MS);
  const lookUp = async (server: ServerConfig): Promise<void> => {
    const from = packageOf(expandUpstream(server, origin).upstream, origin);
    if (!cancellation.reason) versions.set(server.name, await currentVersion(from, cancellation));
  };
  const all = Promise.allSettled(servers.filter(({ pin }) => pin).map((server) => slot(() => lookUp(server))));
  if (!(await settlesWithin(all, LOOK_UP_MS))) cancellation.cancel(new Error("no answer"));
  await all;
  return versions;
}
