import { Deadline } from "../../time/deadline.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { RpcError, UNSUPPORTED_VERSION } from "../../wire/errors.ts";
import type { Era } from "../../wire/protocol.ts";
import { type ConnectContext, CredentialError, type Upstream } from "../upstream.ts";
import type { Channel, OpenChannel } from "./channel.ts";
import { Connection } from "./connection.ts";
import { LegacyUpstream } from "./legacy.ts";
import { ModernUpstream } from "./modern.ts";

const PROBE_MS = 2000;

/** Opens the channel and shakes hands in whichever era the server speaks. */
export async function connectRemote(openChannel: OpenChannel, context: ConnectContext): Promise<Upstream> {
  if (context.knownEra !== "modern") return attempt("legacy", openChannel, context);
  try {
    return await attempt("modern", openChannel, context);
  } catch (error) {
    if (context.cancellation.reason) throw error;
    // The server may have gone back to the legacy era, where some exit on an unknown first request.
    return attempt("legacy", openChannel, context);
  }
}

async function attempt(first: Era, openChannel: OpenChannel, context: ConnectContext): Promise<Upstream> {
  let connected = false;
  const abandoned = new Cancellation();
  const lost = (cause: Error): void => (connected ? context.lost(cause) : abandoned.cancel(cause));
  const connection = new Connection({ ...context, lost });
  const { startTimeoutMs } = context.settings();
  const deadline = new Deadline(startTimeoutMs, () => {
    const limit = seconds(startTimeoutMs);
    abandoned.cancel(new Error(`timed out after ${limit} with no handshake (startTimeoutMs)${connection.evidence()}`));
  });
  const unlisten = context.cancellation.listen((reason) => abandoned.cancel(reason));
  const opening = connection.open(openChannel);
  try {
    const upstream = await new Promise<Upstream>((resolve, reject) => {
      abandoned.listen(reject);
      opening.then((channel) => shakeHands(first, connection, channel)).then(resolve, reject);
    });
    connected = true;
    return upstream;
  } catch (error) {
    const close = (): Promise<void> => connection.close();
    const closing = opening.then(close, close);
    // A caller gets the cause at once. At shutdown nobody waits for it, and the process has to be gone.
    if (context.cancellation.reason) await closing;
    throw error;
  } finally {
    deadline.clear();
    unlisten();
  }
}

async function shakeHands(first: Era, connection: Connection, channel: Channel): Promise<Upstream> {
  const legacy = (): Promise<Upstream> => LegacyUpstream.open(connection, channel);
  const modern = (cancellation?: Cancellation, isProbe?: boolean): Promise<Upstream> =>
    ModernUpstream.open(connection, channel, cancellation, isProbe);
  // A server that speaks both eras may be able to ask the user only in the modern one.
  const probesFirst = channel.toleratesProbe && first === "legacy" && !connection.context.knownEra;
  const probed = probesFirst && (await probe((cancellation) => modern(cancellation, true)));
  if (probed) return probed;
  try {
    return await (first === "modern" ? modern() : legacy());
  } catch (refusal) {
    if (!(refusal instanceof RpcError)) throw refusal;
    if (first === "modern") return legacy();
    if (refusal.code === UNSUPPORTED_VERSION) return modern();
    // Not every modern server knows that code, but a legacy one may just as well have refused for its own reasons.
    return (await probe(modern)) ?? Promise.reject(refusal);
  }
}

/** Tries the modern era on a server that need not know it, where failure and silence both mean no. */
async function probe(modern: (cancellation: Cancellation) => Promise<Upstream>): Promise<Upstream | undefined> {
  const cancellation = new Cancellation();
  const opening = modern(cancellation);
  if (!(await settlesWithin(opening, PROBE_MS))) cancellation.cancel(new Error("no answer"));
  return opening.catch((error) => (error instanceof CredentialError ? Promise.reject(error) : undefined));
}
