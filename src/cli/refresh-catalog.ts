import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { LIST_NAMES } from "../cache/catalog.ts";
import { caseless } from "../config/caseless.ts";
import { removeFolder } from "../disk/busy.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { viewOf } from "../gateway/policy.ts";
import { Server } from "../gateway/server.ts";
import { removeLog } from "../home/logs.ts";
import { settlesWithin } from "../time/wait.ts";
import { ALL_CAPABILITIES } from "../upstreams/launch.ts";
import { Json } from "../wire/json.ts";
import { type ClientCapabilities, type ToolDefinition, withoutViews } from "../wire/protocol.ts";
import { quietClient } from "./with-gateway.ts";

const SECOND_START_MS = 15_000;

/**
 * Fetches a server's catalog anew, and then once more in an empty folder with every capability offered. If the two
 * are the same, as they mostly are, the catalog serves every host in every project.
 */
export async function refreshCatalog(gateway: Gateway, server: Server): Promise<void> {
  await server.withLease((lease) => lease.borrow().catalog.refresh());
  if (!server.config.upstream || "builtin" in server.config.upstream) return;
  // The running server may hold a port or a lock that the second start needs.
  await server.instance?.link.stopAll();
  const tools = await fetchElsewhere(gateway, server, ALL_CAPABILITIES);
  const differsByViews =
    server.config.used.length > 0 &&
    tools?.some(viewOf) &&
    JSON.stringify(tools) !== JSON.stringify(server.list("tools"));
  if (!differsByViews) return;
  // Then hosts with views and hosts without each need two catalogs that agree.
  await fetchElsewhere(gateway, server, withoutViews(ALL_CAPABILITIES));
  await fetchElsewhere(gateway, server, { extensions: ALL_CAPABILITIES.extensions });
}

async function fetchElsewhere(
  { pool, origin }: Gateway,
  server: Server,
  capabilities: ClientCapabilities,
): Promise<ToolDefinition[] | undefined> {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "mcp-facade-")));
  // A server may find its project by any of these.
  const env = caseless({ ...origin.env, CLAUDE_PROJECT_DIR: cwd, PWD: cwd, INIT_CWD: undefined });
  const elsewhere = new Server(server.config, server.naming, {
    pool,
    origin: { ...origin, cwd, env, warn() {} },
    client: quietClient(capabilities, Json.of({ roots: [{ uri: pathToFileURL(cwd).href }] })),
    listChanged() {},
    resourceUpdated() {},
  });
  // Many servers cannot start there, which only means that their catalog stays with this project.
  const fetching = elsewhere.withLease(async (lease) => {
    // An entry that names the folder is another server there.
    if (lease.launch.catalog.key !== server.lease?.launch.catalog.key) return;
    const { catalog } = lease.borrow();
    await Promise.allSettled(LIST_NAMES.map((name) => catalog.load(name)));
    await catalog.settled();
  });
  await settlesWithin(fetching, SECOND_START_MS);
  await elsewhere.instance?.link.stopAll();
  // What the server printed in the empty folder must not replace the log that `logs` shows.
  if (elsewhere.lease && server.config.share !== "user") removeLog(origin, server.name, elsewhere.lease.launch);
  const tools = elsewhere.instance?.catalog.contents?.tools;
  elsewhere.close();
  removeFolder(cwd);
  return tools;
}
