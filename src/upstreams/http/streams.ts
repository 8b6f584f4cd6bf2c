import type { IncomingMessage } from "node:http";
import { setTimeout as setTimeoutAsync } from "node:timers/promises";
import { backOffMs } from "../../time/back-off.ts";
import { now } from "../../time/wait.ts";
import type { MessageSink } from "../../wire/lines.ts";
import { deliverBody, isEventStream, readEvents, TooLargeError } from "./body.ts";
import type { StreamableRequests } from "./requests.ts";

/** Where a stream of events has got to, so that it can be taken up again. */
interface Position {
  lastEventId: string;
  retryMs: number;
}

const RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
/** How often a resumed stream may end with nothing new before its call is given up. */
const MAX_EMPTY_RESUMES = 2;

/** Reads a request's stream. If it drops and the server numbers its events, takes it up where it stopped. */
export async function follow(
  requests: StreamableRequests,
  first: IncomingMessage,
  sink: MessageSink,
  signal: AbortSignal,
  done: () => boolean,
): Promise<void> {
  const position: Position = { lastEventId: "", retryMs: RETRY_MS };
  let response = first;
  for (let emptyResumes = 0; ; ) {
    const before = position.lastEventId;
    const breakage = await readStream(response, position, sink).catch((error: Error) => error);
    if (done()) return;
    emptyResumes = position.lastEventId === before ? emptyResumes + 1 : 0;
    const hopeless = !position.lastEventId || emptyResumes > MAX_EMPTY_RESUMES || breakage instanceof TooLargeError;
    if (hopeless && breakage) throw breakage;
    if (hopeless) return;
    await pause(position.retryMs, signal);
    try {
      response = await requests.get(position.lastEventId, signal);
      if (!isEventStream(response)) throw new Error(`HTTP ${response.resume().statusCode}`);
    } catch (error) {
      // The request has been delivered, so no failure from here on may pass for "not run".
      throw new Error(`its stream dropped, and could not be resumed: ${(error as Error).message}`);
    }
  }
}

/** Keeps the server's own stream open for as long as the server offers one. */
export async function listen(
  requests: StreamableRequests,
  sink: MessageSink,
  signal: AbortSignal,
  opened: () => void,
): Promise<void> {
  const position: Position = { lastEventId: "", retryMs: RETRY_MS };
  let offered = false;
  for (let failures = 0; !signal.aborted; failures++) {
    const startedAt = now();
    try {
      const response = await requests.get(position.lastEventId, signal).finally(opened);
      if (!isEventStream(response)) {
        response.resume();
        // A token that is refused now may be replaced by the next call or login.
        const isTemporary = (response.statusCode ?? 0) >= 500 || (offered && response.statusCode === 401);
        if (!isTemporary) return;
      } else {
        offered = true;
        await readStream(response, position, sink);
      }
    } catch {
      // Nobody waits for this stream. If the server is really gone, the next call finds out why.
    }
    if (now() - startedAt > MAX_RETRY_MS) failures = 0;
    await pause(backOffMs(failures, Math.max(position.retryMs, RETRY_MS), MAX_RETRY_MS), signal);
  }
}

function readStream(response: IncomingMessage, position: Position, sink: MessageSink): Promise<void> {
  return readEvents(response, sink.backpressure, {
    onRetry(ms) {
      position.retryMs = ms;
    },
    onEvent({ id, event = "message", data }) {
      position.lastEventId = id ?? position.lastEventId;
      if (event === "message") deliverBody(Buffer.from(data), sink);
    },
  });
}

async function pause(ms: number, signal: AbortSignal): Promise<void> {
  // An abort only cuts the pause short; the caller sees it on the signal.
  await setTimeoutAsync(ms, undefined, { signal }).catch(() => {});
}
