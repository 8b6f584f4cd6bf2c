import { Json } from "./json.ts";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** Legacy era only: the modern one uses INVALID_PARAMS. */
export const RESOURCE_NOT_FOUND = -32002;
/** Legacy era only: the user has to open a link first. */
export const LINK_REQUIRED = -32042;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;
/** The errors that only a modern server gives. */
export const MODERN_ERRORS: readonly number[] = [HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION];

/** A JSON-RPC error. One that was received keeps its body, so that it is passed on as it came. */
export class RpcError extends Error {
  readonly code: number;
  readonly body: Json;

  constructor(code: number, message: string, body: Json = Json.object({ code, message })) {
    super(message);
    this.code = code;
    this.body = body;
  }

  static from(body: Json): RpcError {
    const code = body.get("code")?.value;
    const message = body.get("message")?.string;
    if (Number.isInteger(code) && message !== undefined) return new RpcError(code as number, message, body);
    // Hosts drop a reply whose error has no code or message, and would then wait for ever.
    return new RpcError(INTERNAL_ERROR, message ?? body.string ?? body.text).with({ data: body });
  }

  with(changes: { code?: number; message?: string; data?: unknown }): RpcError {
    return new RpcError(changes.code ?? this.code, changes.message ?? this.message, this.body.with(changes));
  }
}
