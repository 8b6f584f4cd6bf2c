import { constants } from "node:os";
import { problemsOf, type Selection, selectConfig } from "../config/select.ts";
import type { Config } from "../config/types.ts";
import { Gateway } from "../gateway/gateway.ts";
import { requireCapability } from "../host/host.ts";
import { OWN_TOOLS } from "../meta/facade/own.ts";
import { warn } from "../text/terminal.ts";
import type { Caller, Host } from "../upstreams/upstream.ts";
import { Cancellation } from "../wire/cancellation.ts";
import { canAsk } from "./terminal/output.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs `work` with a gateway whose host is the terminal, and leaves nothing running however that ends.
 * The problems of a selected config are reported; those of a given one are the caller's to report.
 */
export async function withGateway<Result>(
  source: Selection | Config,
  work: (gateway: Gateway, caller: Caller) => Promise<Result>,
): Promise<Result> {
  const isGiven = "servers" in source;
  const config = isGiven ? source : selectConfig(source);
  if (!isGiven) for (const problem of problemsOf(config)) warn(problem);
  const host = terminalHost();
  const single = !isGiven && source.server !== undefined;
  const gateway = new Gateway({ config, single, host, own: OWN_TOOLS });

  let leaving: Promise<never> | undefined;
  const leave = (signal: (typeof SIGNALS)[number]): void => {
    host.cancellation.cancel(new Error("it was interrupted"));
    leaving ??= gateway.close().then(() => process.exit(128 + constants.signals[signal]));
  };
  for (const signal of SIGNALS) process.on(signal, leave);
  try {
    // The upstreams tell a call's questions from others by this being another object than the host.
    return await work(gateway, { ...host, reader: "user" });
  } finally {
    await (leaving ?? gateway.close());
    // A signal may have come meanwhile, and then the command must not go on.
    await leaving;
    for (const signal of SIGNALS) process.off(signal, leave);
  }
}

function terminalHost(): Host {
  const capabilities = canAsk() ? { elicitation: { form: {} } } : {};
  return {
    capabilities,
    cancellation: new Cancellation(),
    // Progress and log messages would only get in the way of the result.
    notify: () => {},
    async ask(method, params, cancellation) {
      requireCapability(capabilities, method, params);
      return (await import("./terminal/form.ts")).askForm(params, cancellation);
    },
  };
}
