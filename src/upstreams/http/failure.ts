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

/** An SSE server named an address for its messages that is not its own. */
export class PostAddressError extends Error {}

export interface Failure {
  error: Error;
  /** Whether it means that the session is gone. A tool's own error can sound like that, which makes it "perhaps". */
  sessionLost: "yes" | "perhaps" | "no";
}

/** Reads a response with a status of 400 or more. */
export async function failureOf(response: IncomingMessage): Promise<Failure> {
  const status = response.statusCode ?? 0;
  const body = await readBody(response);
  const text = edgesOf(body).replace(/\s+/g, " ").trim();
  const message = `it answered HTTP ${status} ${response.statusMessage ?? ""}${text && `: ${text}`}`;
  // Error pages are mostly not JSON; the text above says what they hold.
  const reply = Json.fromText(body.toString().trim());
  const rpcError = reply?.get("jsonrpc") && reply.get("error");
  const answersUs = rpcError && reply?.get("id")?.kind === "number";
  // The specification says 404, and many servers say 400.
  const soundsLost = status === 404 || (status === 400 && /session|not initiali[sz]ed/i.test(text));
  const sessionLost = !soundsLost ? "no" : status === 404 && !answersUs ? "yes" : "perhaps";
  if (rpcError && (answersUs || status === 400)) return { sessionLost, error: RpcError.from(rpcError) };
  // A proxy's 5xx may come after the server has done the work.
  return { sessionLost, error: status < 500 ? new HttpRefusal(status, message) : new Error(message) };
}
