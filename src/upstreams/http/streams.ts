import type { IncomingMessage } from "node:http";
import { setTimeout as setTimeoutAsync } from "node:timers/promises";
import { messageOf } from "../../text/message.ts";
import { backOffMs } from "../../time/back-off.ts";
import { now } from "../../time/wait.ts";
import { deliver, type MessageSink } from "../../wire/lines.ts";
import { CredentialError } from "../upstream.ts";
import { isEventStream, readBody, readEvents, TooLargeError } from "./body.ts";
import type { StreamableRequests } from "./requests.ts";

/** Where a stream of events has got to, so that it can be taken up again. */
interface Position {
  lastEventId: string;
  retryMs: number;
}

export interface EventSink extends MessageSink {
  /** The stream has said where to post, as those of the HTTP+SSE transport do. */
  endpoint?(): void;
}

const RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
const MIN_POLL_MS = 20;
const MAX_POLL_MS = 1000;
/** How often in a row a stream may fail to resume before its call is given up. */
const MAX_FAILED_RESUMES = 3;
/** A 409 says that the server has yet to notice that the last stream is gone. */
const BUSY_STATUSES: readonly number[] = [408, 409, 429];

/**
 * Reads a request's stream. If it ends early and the server numbers its events, takes it up where it stopped.
 * A server may end it any number of times, to be polled: the call's own time-out is the limit.
 */
export async function follow(
  requests: StreamableRequests,
  first: IncomingMessage,
  sink: EventSink,
  signal: AbortSignal,
  done: () => boolean,
): Promise<void> {
  const position: Position = { lastEventId: "", retryMs: RETRY_MS };
  let breakage = await readStream(first, position, sink).catch((error: Error) => error);
  for (let failures = 0, emptyPolls = 0; !done(); ) {
    const before = position.lastEventId;
    if (breakage && (!before || breakage instanceof TooLargeError)) throw breakage;
    if (!before || signal.aborted) return;
    await pause(Math.max(position.retryMs, backOffMs(emptyPolls, MIN_POLL_MS, MAX_POLL_MS)), signal);
    let isRefused = false;
    try {
      const response = await requests.get(before, signal, false);
      const status = response.statusCode ?? 0;
      isRefused = status >= 400 && !isBusy(status);
      if (status >= 400) throw new Error(`HTTP ${response.resume().statusCode}`);
      // A connection that opens shows that the server is there, however it ends.
      failures = 0;
      const reading = isStream(response)
        ? readStream(response, position, sink)
        : readBody(response, sink.backpressure).then((body) => deliver(body, sink));
      breakage = await reading.catch((error: Error) => error);
    } catch (error) {
      // The request has been delivered, so no failure from here on may pass for "not run".
      if (isRefused || error instanceof CredentialError || ++failures === MAX_FAILED_RESUMES) {
        throw new Error(`its stream dropped, and could not be resumed: ${messageOf(error)}`);
      }
    }
    emptyPolls = position.lastEventId === before ? emptyPolls + 1 : 0;
  }
}

export interface ListenHandlers {
  /** Hears of each attempt to open the stream. */
  tried(isOpen: boolean): void;
  /** What the server sent while no stream was open is lost. Either a new one is open now, or the server refuses one. */
  missed(): void;
}

/** Keeps the server's own stream open for as long as the server offers one. */
export async function listen(
  requests: StreamableRequests,
  sink: MessageSink,
  signal: AbortSignal,
  { tried, missed }: ListenHandlers,
): Promise<void> {
  const position: Position = { lastEventId: "", retryMs: RETRY_MS };
  let offered = false;
  for (let failures = 0, isFirst = true; !signal.aborted; failures++, isFirst = false) {
    const startedAt = now();
    const before = position.lastEventId;
    // If the server is really gone, the next call finds out why.
    const response = await requests.get(before, signal, true).catch(() => undefined);
    tried(response !== undefined && isStream(response));
    if (response && isStream(response)) {
      offered = true;
      if (!isFirst && !before) missed();
      await readStream(response, position, sink).catch(() => {});
    } else if (response) {
      const status = response.resume().statusCode ?? 0;
      // A token that is refused now may be replaced by the next call or login.
      const isRefused = !isBusy(status) && !(offered && status === 401);
      if (isRefused && !before) return offered ? missed() : undefined;
      // It may have forgotten only the events, and still offer a new stream.
      if (isRefused) position.lastEventId = "";
      // The requests that follow decide whether the session is gone, so until then the stream is tried again.
      if (offered && status >= 500 && (await requests.seemsForgotten()) && !signal.aborted) missed();
    }
    if (now() - startedAt > MAX_RETRY_MS || position.lastEventId !== before) failures = 0;
    await pause(backOffMs(failures, Math.max(position.retryMs, RETRY_MS), MAX_RETRY_MS), signal);
  }
}

function isBusy(status: number): boolean {
  return status >= 500 || BUSY_STATUSES.includes(status);
}

/** Some servers name no type in their answer to a GET. */
function isStream(response: IncomingMessage): boolean {
  const { statusCode, headers } = response;
  return statusCode === 200 && (isEventStream(response) || !(headers["content-type"] ?? headers["content-length"]));
}

function readStream(response: IncomingMessage, position: Position, sink: EventSink): Promise<void> {
  return readEvents(response, sink.backpressure, {
    retry(ms) {
      position.retryMs = ms;
    },
    event({ id, type, data }) {
      position.lastEventId = id ?? position.lastEventId;
      if (type === "message") deliver(data, sink);
      else if (type === "endpoint") sink.endpoint?.();
    },
  });
}

async function pause(ms: number, signal: AbortSignal): Promise<void> {
  // An abort only cuts the pause short; the caller sees it on the signal.
  await setTimeoutAsync(ms, undefined, { signal }).catch(() => {});
}
