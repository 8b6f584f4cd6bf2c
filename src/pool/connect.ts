import { statSync } from "node:fs";
import { buildStamp } from "../cache/derived.ts";
import type { ServerConfig } from "../config/types.ts";
import { expandUpstream } from "../config/variables.ts";
import { fingerprint } from "../text/fingerprint.ts";
import type { ConnectContext, Upstream } from "../upstreams/upstream.ts";

const TOOLBOX_SWITCHES = ["OMC_DISABLE_TOOLS", "OMC_INTEROP_TOOLS_ENABLED"];

/** Connects to a configured server. Each kind of upstream is loaded when the first of its kind is needed. */
export async function connect(context: ConnectContext): Promise<Upstream> {
  const { upstream, secrets } = expandUpstream(context.server);
  for (const secret of secrets) context.secrets.add(secret);
  if ("command" in upstream) return (await import("../upstreams/stdio/connect.ts")).connectStdio(upstream, context);
  if ("url" in upstream) return (await import("../upstreams/http/connect.ts")).connectHttp(upstream, context);
  if ("builtin" in upstream) {
    return (await import("../tools/in-process.ts")).connectLocal(await context.builtinTools(), context);
  }
  return (await import("../upstreams/module/connect.ts")).connectModule(upstream, context);
}

/** A digest of all that decides what a server offers. Throws a ConfigError for a missing variable. */
export function upstreamKey(server: ServerConfig): string {
  const { upstream } = expandUpstream(server);
  if ("command" in upstream || "url" in upstream) return fingerprint(JSON.stringify(upstream));
  const modified = "module" in upstream && statSync(upstream.module, { throwIfNoEntry: false })?.mtimeMs;
  return fingerprint(
    JSON.stringify([upstream, buildStamp(), modified, TOOLBOX_SWITCHES.map((name) => process.env[name])]),
  );
}
