import type { Origin } from "../../config/origin.ts";
import type { HttpConfig } from "../../config/types.ts";
import { MODERN_ERRORS } from "../../wire/errors.ts";
import type { Credential } from "../auth/credential.ts";
import { otherAuthorization } from "../auth/oauth/account.ts";
import { OAuthCredential } from "../auth/oauth/credential.ts";
import { OmpCredential } from "../auth/omp.ts";
import { connectRemote } from "../client/handshake.ts";
import type { ConnectContext, Upstream } from "../upstream.ts";
import type { Endpoint } from "./authorization.ts";
import { Cookies } from "./cookies.ts";
import { HttpRefusal, OldTransportError, PostAddressError, RpcRefusal } from "./failure.ts";
import { StreamableChannel } from "./streamable.ts";

/** A server of the old transport says at once where to post. One of the new never does. */
const OLD_TRANSPORT_WAIT_MS = 10_000;
/** Kept across connections and servers, so that one credential is never refreshed twice at once. */
const ompCredentials = new WeakMap<Origin, Map<string, Credential>>();

export async function connectHttp(config: HttpConfig, context: ConnectContext): Promise<Upstream> {
  const endpoint: Endpoint = {
    url: new URL(config.url),
    headers: Object.fromEntries(
      Object.entries(config.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
    ),
    credential: credentialFor(config, context),
    secrets: context.secrets,
    cookies: new Cookies(context.secrets),
    origin: context.launch.origin,
  };
  if (config.transport === "sse") return connectSse(endpoint, context);
  try {
    return await connectRemote((sink) => new StreamableChannel(endpoint, sink), context);
  } catch (error) {
    if (config.transport || !suggestsOldTransport(error)) throw error;
    // Unless it does turn out to be an SSE server, the address is wrong, and the first answer says so best.
    return connectSse(endpoint, context, OLD_TRANSPORT_WAIT_MS).catch((next) =>
      Promise.reject(next instanceof PostAddressError ? next : error),
    );
  }
}

/** Whether a server of the old transport might answer a POST to its stream's address like this. */
function suggestsOldTransport(error: unknown): boolean {
  if (error instanceof RpcRefusal) return error.status < 500 && !MODERN_ERRORS.includes(error.code);
  return error instanceof OldTransportError || (error instanceof HttpRefusal && error.status !== 429);
}

async function connectSse(endpoint: Endpoint, context: ConnectContext, openWithinMs?: number): Promise<Upstream> {
  const { SseChannel } = await import("./sse.ts");
  return connectRemote((sink) => new SseChannel(endpoint, sink, openWithinMs), context);
}

function credentialFor(config: HttpConfig, { launch, secrets }: ConnectContext): Credential | undefined {
  const { credentialId } = config;
  const { name, file, origin } = launch;
  if (!otherAuthorization(config)) return new OAuthCredential({ name, file, config, secrets, origin });
  if (credentialId === undefined) return undefined;
  const ofOrigin = ompCredentials.get(origin) ?? new Map<string, Credential>();
  const credential = ofOrigin.get(credentialId) ?? new OmpCredential(credentialId, origin);
  ompCredentials.set(origin, ofOrigin.set(credentialId, credential));
  return credential;
}
