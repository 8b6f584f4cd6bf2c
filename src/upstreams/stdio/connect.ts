import { childEnvironment } from "../../config/environment.ts";
import type { StdioConfig } from "../../config/types.ts";
import { connectRemote } from "../client/handshake.ts";
import type { ConnectContext, Upstream } from "../upstream.ts";
import { processChannel } from "./channel.ts";
import { startProcess } from "./process.ts";

export async function connectStdio(given: StdioConfig, context: ConnectContext): Promise<Upstream> {
  const { pin } = context.launch;
  const config = pin ? await (await import("../pins/start.ts")).pinnedUpstream(given, pin, context) : given;
  return connectRemote(async (sink) => {
    const { origin } = context.launch;
    const { env, secrets } = childEnvironment(config, origin);
    for (const secret of secrets) context.secrets.add(secret);
    const child = await startProcess(config.command, config.args ?? [], { cwd: config.cwd ?? origin.cwd, env });
    context.processStarted(child.pid);
    return processChannel(child, context.watchStderr(), sink);
  }, context);
}
