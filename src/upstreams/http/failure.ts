import type { IncomingMessage } from "node:http";
import { INTERNAL_ERROR, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { deliver, edgesOf } from "../../wire/lines.ts";
import { NotRunError } from "../upstream.ts";
import { readBody } from "./body.ts";

/** The server turned a request away at the HTTP level. */
export class HttpRefusal extends NotRunError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The same, with a JSON-RPC error for its body. */
export class RpcRefusal extends RpcError {
  constructor(
    readonly status: number,
    { code, message, body }: RpcError,
  ) {
    super(code, message, body);
  }
}

/** An SSE server named an address for its messages that is not its own. */
export class PostAddressError extends Error {}

/** A POST was answered with the opening of the HTTP+SSE transport. */
export class OldTransportError extends NotRunError {}

export interface Failure {
  error: Error;
  /** Whether it means that the session is gone. A tool's own error can sound like that, which makes it "perhaps". */
  sessionLost: "yes" | "perhaps" | "no";
  /** What the server said, without the id of the request. */
  words: string;
}

const ABOUT_SESSION = /session|initiali[sz]/i;
/** What a server says when it looks a session up. One that has only "expired" or "closed" may have done so mid-call. */
const NO_SUCH_SESSION =
  /(not (yet |been )?|un)initiali[sz]ed|before initiali[sz]ation|session\b.{0,60}(not found|does not exist)|(unknown|invalid|missing|no valid|no such|no active)\b.{0,20}session/i;
/** A longer error is no complaint about a session, and is not worth holding up the others for. */
const MAX_COMPLAINT_BYTES = 64 * 1024;
const MAX_PLAIN_BYTES = 500;
/** A proxy gives these, and may have tried another server first. */
const PROXY_STATUSES: readonly number[] = [502, 504];

/** The words of a reply's error, if they may mean that the session is gone. */
export function complaintAboutSession(reply: Json): string | undefined {
  const error = reply.get("error");
  return error && error.size < MAX_COMPLAINT_BYTES && ABOUT_SESSION.test(error.text) ? wordsOf(error) : undefined;
}

/** A body that is no JSON-RPC, and says that there is no such session, as the reply that it should have been. */
export function plainRefusal(body: Buffer): Json | undefined {
  const message = body.length < MAX_PLAIN_BYTES ? body.toString().trim() : "";
  if (/"(jsonrpc|result|method)"/.test(message) || !NO_SUCH_SESSION.test(message)) return undefined;
  return Json.object({ jsonrpc: "2.0", error: { code: INTERNAL_ERROR, message } });
}

/**
 * Whether a request was turned away before it ran: its `words` say that there is no such session, and a request
 * that runs no tool got the same `refusal`, so they are not the tool's. Under a 4xx, either is enough.
 */
export function provesRefusal(status: number, words: string, refusal: string): boolean {
  if (status >= 400 && status < 500) return words === refusal || NO_SUCH_SESSION.test(words);
  return words === refusal && NO_SUCH_SESSION.test(words) && !PROXY_STATUSES.includes(status);
}

/** For a transport whose POSTs never carry a tool's words, so that nothing needs to be confirmed. */
export function isPlainlyRefused(status: number, { words, sessionLost }: Failure): boolean {
  return sessionLost !== "no" && provesRefusal(status, words, words);
}

function wordsOf(error: Json): string {
  const { code, message } = RpcError.from(error);
  return `${code} ${message}`;
}

/** Reads a response with a status of 400 or more. */
export async function failureOf(response: IncomingMessage): Promise<Failure> {
  const status = response.statusCode ?? 0;
  const body = await readBody(response);
  const text = edgesOf(body).replace(/\s+/g, " ").trim();
  const advice = adviceIn(response);
  // Error pages are mostly not JSON; the text above says what they hold.
  const reply = jsonIn(body);
  const rpcError = reply?.get("jsonrpc") && reply.get("error");
  const answersUs = rpcError && reply?.get("id")?.kind === "number";
  // The specification says 404, and many servers say 400 or something else.
  const isGone = status === 404 || status === 410;
  const sessionLost = isGone && !answersUs ? "yes" : isGone || ABOUT_SESSION.test(text) ? "perhaps" : "no";
  const words = rpcError ? wordsOf(rpcError) : text;
  if (rpcError && (answersUs || status === 400)) {
    const error = RpcError.from(rpcError);
    return {
      sessionLost,
      words,
      error: new RpcRefusal(status, advice ? error.with({ message: error.message + advice }) : error),
    };
  }
  const message = `it answered HTTP ${status} ${response.statusMessage ?? ""}${text && `: ${text}`}${advice}`;
  // A proxy's 5xx may come after the server has done the work.
  return { sessionLost, words, error: status < 500 ? new HttpRefusal(status, message) : new Error(message) };
}

function jsonIn(body: Buffer): Json | undefined {
  let json: Json | undefined;
  deliver(body, { message: (message) => (json = message), unreadable() {} });
  return json;
}

/** What the headers of a refusal say can be done about it. */
function adviceIn({ statusCode, headers }: IncomingMessage): string {
  const wait = headers["retry-after"];
  if (wait) return `\nIt asks to be tried again ${/^\d+$/.test(wait) ? `in ${wait} s` : `after ${wait}`}.`;
  const challenge = (statusCode === 403 && headers["www-authenticate"]) || "";
  const [, quoted, bare] = /\bscope=(?:"([^"]+)"|([^\s,"]+))/.exec(challenge) ?? [];
  const scope = quoted ?? bare;
  if (scope) return `\nIt needs a token with the scope "${scope}".`;
  return challenge.includes("insufficient_scope") ? "\nIts token lacks a scope (insufficient_scope)." : "";
}
