import { expandUpstream } from "../config/variables.ts";
import type { ConnectContext, Upstream } from "./upstream.ts";

/** Connects to a configured server. Each kind of upstream is loaded when the first of its kind is needed. */
export async function connect(context: ConnectContext): Promise<Upstream> {
  const { upstream, secrets } = expandUpstream(context.server);
  for (const secret of secrets) context.secrets.add(secret);
  if ("command" in upstream) return (await import("./stdio/connect.ts")).connectStdio(upstream, context);
  if ("url" in upstream) return (await import("./http/connect.ts")).connectHttp(upstream, context);
  throw new Error("in-process upstreams are not supported");
}
