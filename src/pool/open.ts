import { StderrLog } from "../home/logs.ts";
import type { ConnectContext, Upstream } from "../upstreams/upstream.ts";
import { Json } from "../wire/json.ts";
import { connect } from "./connect.ts";
import { JsonMask } from "./mask-json.ts";
import { maskSoon } from "./mask-soon.ts";
import { connectMasked } from "./masked.ts";

type Context = Omit<ConnectContext, "watchStderr">;

/** Connects to a server that this process runs or reaches itself. */
export function openDirect(context: Context): Promise<Upstream> {
  return connectMasked(connect, withLog(context));
}

/** For the broker. Each window masks what it passes on. */
export function openUnmasked(context: Context): Promise<Upstream> {
  return connect(withLog(context));
}

/** Connects through the broker or, after telling `noBroker` why none can be had, without it. */
export async function openBrokered(
  context: Context,
  restart: boolean,
  noBroker: (cause: string) => void,
): Promise<Upstream> {
  const { connectBrokered, NoBrokerError } = await import("../upstreams/broker/connect.ts");
  return connectMasked((masked) => connectBrokered(masked, restart), withLog(context)).catch((error) => {
    if (!(error instanceof NoBrokerError)) throw error;
    noBroker(`no broker could be started (${error.message})`);
    return openDirect(context);
  });
}

function withLog(context: Context): ConnectContext {
  const { launch, secrets } = context;
  const mask = new JsonMask(secrets);
  const masked = async (text: string): Promise<string> => (await maskSoon(mask, "report", Json.of(text))).string ?? "";
  return { ...context, watchStderr: () => new StderrLog(launch.origin, launch.name, launch, secrets, masked) };
}
