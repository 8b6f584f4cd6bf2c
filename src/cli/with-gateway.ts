import type { Origin } from "../config/origin.ts";
import type { Config } from "../config/types.ts";
import { Gateway } from "../gateway/gateway.ts";
import { requireCapability } from "../host/client.ts";
import { OWN_TOOLS } from "../meta/facade/own.ts";
import type { Client } from "../pool/borrower.ts";
import type { Role } from "../pool/instance.ts";
import { Pool } from "../pool/pool.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { Backpressure } from "../wire/backpressure.ts";
import { Cancellation } from "../wire/cancellation.ts";
import { Json } from "../wire/json.ts";
import { type ClientCapabilities, LEGACY_VERSION } from "../wire/protocol.ts";
import { exitOnSignal } from "./signals.ts";
import { canAsk } from "./terminal/output.ts";

export type Work<Result> = (gateway: Gateway, caller: Caller) => Promise<Result>;

type Options = { single?: boolean; checkConfig?: () => void; role?: Role };

/** Runs `work` with a gateway whose host is the terminal, and leaves nothing running however that ends. */
export async function withGateway<Result>(
  config: Config,
  origin: Origin,
  work: Work<Result>,
  { single = false, checkConfig, role }: Options = {},
): Promise<Result> {
  const client = quietClient(canAsk() ? { elicitation: { form: {} } } : {});
  const pool = new Pool(role);
  const gateway = new Gateway({
    pool,
    origin,
    client,
    config,
    single,
    checkConfig,
    own: OWN_TOOLS,
    listChanged() {},
    resourceUpdated() {},
  });
  const caller = terminalCaller(client);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= pool.close().then(() => gateway.close()));
  const stopListening = exitOnSignal(() => {
    caller.cancellation.cancel(new Error("it was interrupted"));
    return close();
  });
  try {
    return await work(gateway, caller);
  } finally {
    await close();
    await stopListening();
  }
}

/** Progress and log messages would only get in the way of a command's output. */
export function quietClient(capabilities: ClientCapabilities, knownRoots?: Json): Client {
  return {
    capabilities,
    knownRoots,
    legacyVersion: LEGACY_VERSION,
    logLevel: undefined,
    backpressure: new Backpressure(),
    notify() {},
    async roots() {
      requireCapability(capabilities, "roots/list", Json.EMPTY);
      return knownRoots ?? Json.EMPTY;
    },
  };
}

function terminalCaller(session: Client): Caller {
  const { capabilities, notify } = session;
  return {
    session,
    capabilities,
    notify,
    reader: "user",
    cancellation: new Cancellation(),
    async ask(method, params, cancellation) {
      requireCapability(capabilities, method, params);
      return (await import("./terminal/form.ts")).askForm(params, cancellation);
    },
  };
}
