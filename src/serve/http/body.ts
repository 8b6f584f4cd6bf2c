import { isUtf8 } from "node:buffer";
import { messageOf } from "../../text/message.ts";
import { PARSE_ERROR } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import type { Exchange } from "./exchange.ts";
import { overLimit, Refusal } from "./refusal.ts";
import type { Limits } from "./settings.ts";

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
/** Enough for a cancellation or a short answer, which a user must always be able to send. */
const ALWAYS_ALLOWED_BYTES = 16 * 1024;

/** A POST's body. Most have come whole with their headers, and need no promise. */
export function readBody(exchange: Exchange): Buffer | Promise<Buffer> {
  const { request, limits } = exchange;
  if (!/^application\/json\s*(;|$)/i.test(exchange.header("content-type") ?? ""))
    throw new Refusal(415, "The Content-Type must be application/json.");
  if (Number(request.headers["content-length"] ?? request.readableLength) > limits.bodyBytes) throw tooLarge(limits);
  return request.complete ? (request.read() ?? Buffer.alloc(0)) : receiveBody(exchange);
}

export function messageIn(body: Buffer, exchange: Exchange): Json {
  let message: Json;
  try {
    if (!isUtf8(body)) throw new Error("it is not UTF-8");
    message = Json.parse(body);
  } catch (error) {
    throw new Refusal(400, `The body is not valid JSON (${messageOf(error)}).`, {}, PARSE_ERROR);
  }
  // Parts of it go to servers that read a message a line. In valid JSON, a line break is only space.
  if (body.includes(0x0a) || body.includes(0x0d)) message = Json.parse(body.toString().replace(/[\r\n]/g, " "));
  return withTraceContext(message, exchange);
}

function receiveBody(exchange: Exchange): Promise<Buffer> {
  const { request, user, limits } = exchange;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const end = (refusal?: Refusal): void => {
      if (!exchange.cutBodyShort) return;
      exchange.cutBodyShort = undefined;
      user.bufferedBytes -= size;
      if (refusal) reject(refusal);
      else resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
    };
    const take = (chunk: Buffer): void => {
      if (!exchange.cutBodyShort) return;
      chunks.push(chunk);
      size += chunk.length;
      user.bufferedBytes += chunk.length;
      if (size > limits.bodyBytes) end(tooLarge(limits));
      else if (size > ALWAYS_ALLOWED_BYTES && user.hasFullBuffers) end(overLimit("too much in transit", "bodyBytes"));
    };
    exchange.cutBodyShort = () =>
      end(new Refusal(408, "The body came too slowly ($serve.limits.transferMs).", { connection: "close" }));
    request.on("data", take).on("end", end);
  });
}

function tooLarge({ bodyBytes }: Limits): Refusal {
  return new Refusal(413, `The body is larger than ${bodyBytes} bytes ($serve.limits.bodyBytes).`);
}

/** Servers find the trace context in `_meta`. One that is there already is the nearer parent. */
function withTraceContext(message: Json, exchange: Exchange): Json {
  const traceparent = exchange.header("traceparent");
  const params = message.get("params");
  if (!traceparent || !TRACEPARENT.test(traceparent) || params?.kind !== "object") return message;
  const meta = params.get("_meta") ?? Json.EMPTY;
  if (meta.get("traceparent")) return message;
  const _meta = meta.with({ traceparent, tracestate: exchange.header("tracestate") });
  return message.with({ params: params.with({ _meta }) });
}
