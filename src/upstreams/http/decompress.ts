import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import zlib from "node:zlib";

const MAX_CODINGS = 5;
/** As in browsers, a body that lacks its trailer is read as far as it goes. */
const LENIENT = { finishFlush: zlib.constants.Z_SYNC_FLUSH };
const LENIENT_BROTLI = { finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH };

/** The body of a response that names a `Content-Encoding`. Names of no compression, such as "utf-8", are ignored. */
export async function decompressed(response: IncomingMessage): Promise<Readable> {
  const codings = (response.headers["content-encoding"] ?? "").toLowerCase().split(",", MAX_CODINGS);
  let body: Readable = response;
  for (const coding of codings.reverse()) {
    const decoder = await decoderFor(coding.trim(), body);
    // The reader learns of a failure from the last stream.
    if (decoder) body = pipeline(body, decoder, () => {});
  }
  return body;
}

async function decoderFor(coding: string, body: Readable): Promise<Transform | undefined> {
  switch (coding) {
    case "gzip":
    case "x-gzip":
      return zlib.createGunzip(LENIENT);
    case "br":
      return zlib.createBrotliDecompress(LENIENT_BROTLI);
    case "deflate":
      return (await hasZlibHeader(body)) ? zlib.createInflate(LENIENT) : zlib.createInflateRaw(LENIENT);
    case "zstd": {
      const { createZstdDecompress } = zlib as { createZstdDecompress?: () => Transform };
      if (createZstdDecompress) return createZstdDecompress();
      body.destroy();
      throw new Error("its reply is compressed with zstd, which needs Node 22.15 or later");
    }
    default:
      return undefined;
  }
}

/** Servers disagree on whether "deflate" has one. */
async function hasZlibHeader(body: Readable): Promise<boolean> {
  if (!body.destroyed) await Promise.race([once(body, "readable"), once(body, "close")]);
  const start: Buffer | null = body.read();
  if (start) body.unshift(start);
  return ((start?.[0] ?? 0) & 0x0f) === 8;
}
