import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { INVALID_REQUEST, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { failure, isId } from "../../wire/peer.ts";

export const RETRY_SOON = { "retry-after": "1" };

/** A request that is turned away before anything has run. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: OutgoingHttpHeaders = {},
    readonly code: number = INVALID_REQUEST,
  ) {
    super(message);
  }

  send(response: ServerResponse, id: Json | undefined): void {
    const body = failure(id && isId(id) ? id : Json.of(null), new RpcError(this.code, this.message));
    response.writeHead(this.status, { "content-type": "application/json", ...this.headers }).end(body.text);
  }
}

export function overLimit(what: string, limit: string): Refusal {
  return new Refusal(429, `You have ${what} ($serve.limits.${limit}). Nothing was run.`, RETRY_SOON);
}
