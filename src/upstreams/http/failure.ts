import type { IncomingMessage } from "node:http";
import { RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { edgesOf } from "../../wire/lines.ts";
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
}

export function soundsLikeLostSession(text: string): boolean {
  return /session|initiali[sz]/i.test(text);
}

/** Reads a response with a status of 400 or more. */
export async function failureOf(response: IncomingMessage): Promise<Failure> {
  const status = response.statusCode ?? 0;
  const body = await readBody(response);
  const text = edgesOf(body).replace(/\s+/g, " ").trim();
  const advice = adviceIn(response);
  // Error pages are mostly not JSON; the text above says what they hold.
  const reply = Json.fromText(body.toString().trim());
  const rpcError = reply?.get("jsonrpc") && reply.get("error");
  const answersUs = rpcError && reply?.get("id")?.kind === "number";
  // The specification says 404, and many servers say 400 or something else.
  const isGone = status === 404 || status === 410;
  const sessionLost = isGone && !answersUs ? "yes" : isGone || soundsLikeLostSession(text) ? "perhaps" : "no";
  if (rpcError && (answersUs || status === 400)) {
    const error = RpcError.from(rpcError);
    return {
      sessionLost,
      error: new RpcRefusal(status, advice ? error.with({ message: error.message + advice }) : error),
    };
  }
  const message = `it answered HTTP ${status} ${response.statusMessage ?? ""}${text && `: ${text}`}${advice}`;
  // A proxy's 5xx may come after the server has done the work.
  return { sessionLost, error: status < 500 ? new HttpRefusal(status, message) : new Error(message) };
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
