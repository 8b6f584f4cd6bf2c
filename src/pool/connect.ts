import { mkdirSync } from "node:fs";
import { neutralFolder } from "../upstreams/launch.ts";
import type { ConnectContext, Upstream } from "../upstreams/upstream.ts";

/** Connects to a configured server. Each kind of upstream is loaded when the first of its kind is needed. */
export async function connect(context: ConnectContext): Promise<Upstream> {
  if (context.launch.unresolved) return (await import("../upstreams/exec.ts")).connectWithCommands(context, connect);
  const { upstream, origin } = context.launch;
  if (origin.cwd === neutralFolder(origin)) mkdirSync(origin.cwd, { recursive: true, mode: 0o700 });
  if ("command" in upstream) return (await import("../upstreams/stdio/connect.ts")).connectStdio(upstream, context);
  if ("url" in upstream) return (await import("../upstreams/http/connect.ts")).connectHttp(upstream, context);
  if ("module" in upstream) return (await import("../upstreams/module/connect.ts")).connectModule(upstream, context);
  const tools = (await import("../toolbox/toolbox.ts")).toolboxTools(origin.env, upstream.languageServers);
  return (await import("../tools/in-process.ts")).connectLocal(tools, context);
}
