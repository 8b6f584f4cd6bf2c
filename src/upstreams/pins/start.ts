import { delimiter } from "node:path";
import { ConfigError } from "../../config/error.ts";
import type { StdioConfig } from "../../config/types.ts";
import { messageOf } from "../../text/message.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import type { ConnectContext } from "../upstream.ts";
import { findInstalled, type Installed } from "./installed.ts";
import { type Package, packageOf } from "./package.ts";
import { rememberConfig } from "./store.ts";

/** The upstream that runs a pinned version directly. That version is installed first if this machine lacks it. */
export async function pinnedUpstream(config: StdioConfig, pin: string, context: ConnectContext): Promise<StdioConfig> {
  const { origin, file } = context.launch;
  const from = packageOf(config, origin);
  rememberConfig(origin, file);
  const { program, bins } = findInstalled(from, pin) ?? (await installInTime(from, pin, context));
  const [name, path] = Object.entries(from.env).find(([each]) => /^path$/i.test(each)) ?? ["PATH"];
  const env = { ...config.env, [name]: path ? bins + delimiter + path : bins };
  return { ...config, command: program, args: from.args, env };
}

async function installInTime(from: Package, pin: string, context: ConnectContext): Promise<Installed> {
  const { name, origin } = context.launch;
  const spec = `${from.name}@${pin}`;
  origin.warn(`installing ${spec}, which "${name}" is pinned to`);
  const [{ install }, { sweepPins }] = await Promise.all([import("./install.ts"), import("./sweep.ts")]);
  const cancellation = new Cancellation();
  const unlisten = context.cancellation.listen((reason) => cancellation.cancel(reason));
  const installing = install(from, pin, cancellation).finally(unlisten);
  const { startTimeoutMs } = context.settings();
  if (!(await settlesWithin(installing, startTimeoutMs))) {
    const advice = `"mcp-facade pin ${name}" installs it with no limit`;
    cancellation.cancel(new Error(`it took over ${seconds(startTimeoutMs)} (startTimeoutMs). ${advice}`));
  }
  const installed = await installing.catch((error) => {
    throw error instanceof ConfigError ? error : new Error(`${spec} could not be installed: ${messageOf(error)}`);
  });
  sweepPins(origin);
  return installed;
}
