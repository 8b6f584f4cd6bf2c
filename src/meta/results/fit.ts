import type { Origin } from "../../config/origin.ts";
import { GatewayError } from "../../gateway/error.ts";
import { isErrorResult } from "../../gateway/results.ts";
import { storeResult } from "../../home/results.ts";
import { messageOf } from "../../text/message.ts";
import { RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { bufferOf } from "../../wire/transfer.ts";
import { RESULT_TOOL } from "../facade/definitions.ts";
import { check } from "./jmespath.ts";
import type { Summary } from "./jobs.ts";
import { runJob } from "./offload.ts";
import { slice } from "./page.ts";

/** Whose a result is, and how much of it may be shown. */
export interface Storage {
  origin: Origin;
  /** The entries that it came from. Only a session that is served all of them can read it. */
  servers: string[];
  maxChars: number | undefined;
  /** The listed tool through which the model is told to read it. By default that is `call`. */
  route?: string;
}

const TOO_LONG = "The result is too long to show.";
const MIN_PREVIEW_CHARS = 10;
const MAX_META_CHARS = 2000;

/** Throws at once for a malformed expression. A result that it picks nothing from is stored, not lost. */
export function selector(select: string, storage: Storage): (result: Json) => Promise<Json> {
  checkExpression(select);
  return async (result) => {
    if (isErrorResult(result)) return result;
    const maxChars = storage.maxChars ?? Number.POSITIVE_INFINITY;
    const { bytes, missed, isData } = await runJob("pick", result, { select, maxChars }).catch((error) => ({
      bytes: undefined,
      isData: undefined,
      missed: `"select" failed: ${messageOf(error)}`,
    }));
    const picked = bytes && Json.checked(bufferOf(bytes));
    if (isData) return setAside(Json.object({ content: [], structuredContent: picked }), TOO_LONG, storage);
    if (picked) return Json.object({ content: picked });
    return setAside(result, `The tool ran, but ${missed}.`, storage);
  };
}

export function checkExpression(expression: string): void {
  try {
    check(expression);
  } catch (error) {
    throw new GatewayError(
      `Nothing was run: "select" is not valid JMESPath (${messageOf(error)}). Example: items[?state=='open'].{id: id, title: title}`,
    );
  }
}

/** The result itself if it fits in `maxChars`, else a preview of it with a handle. */
export async function fit(result: Json, storage: Storage): Promise<Json> {
  const { maxChars } = storage;
  if (maxChars === undefined || result.size <= maxChars) return result;
  return setAside(result, TOO_LONG, storage, maxChars);
}

/** A JSON-RPC error under its own code, with a preview and a handle for its message and data. */
export async function fitError(error: RpcError, storage: Storage): Promise<RpcError> {
  const content = [{ type: "text", text: error.message }];
  const result = Json.object({ content, structuredContent: error.body.get("data") });
  const answer = await setAside(result, "The error is too long to show.", storage);
  return new RpcError(error.code, answer.get("content")?.items()[0]?.get("text")?.string ?? error.message);
}

/** Stores a result for `facade__result`, and returns its handle. */
export function store(result: Json, { origin, servers, maxChars }: Storage): Promise<string> {
  const [content, structuredContent] = [result.get("content"), result.get("structuredContent")];
  return storeResult(origin, Json.object({ servers, maxChars, content, structuredContent }));
}

/** Unless it fits in `fitsIn` characters, stores a result, and answers with why, its handle, a preview and its media. */
async function setAside(result: Json, why: string, storage: Storage, fitsIn = -1): Promise<Json> {
  const maxChars = storage.maxChars ?? Number.POSITIVE_INFINITY;
  const { summary, bytes } = await runJob("summarise", result, { fitsIn, maxChars }).catch((error) => ({
    summary: { length: result.size, isJson: false, uris: "", preview: `(not shown: ${messageOf(error)})` },
    bytes: Buffer.from("[]"),
  }));
  if (!summary || !bytes) return result;
  const text = describe(summary, why, await store(result, storage), maxChars, storage.route);
  const meta = result.get("_meta");
  const lead = Buffer.from(`[${JSON.stringify({ type: "text", text })}${bytes.length > 2 ? "," : ""}`);
  // No structured content, or a host would show the model that in place of this text.
  return Json.object({
    content: Json.checked(Buffer.concat([lead, bytes.subarray(1)])),
    isError: result.get("isError"),
    _meta: meta && meta.size <= MAX_META_CHARS ? meta : undefined,
  });
}

function describe(
  { length, isJson, uris, preview }: Summary,
  why: string,
  handle: string,
  maxChars: number,
  route = "call",
): string {
  const args = `{"handle": "${handle}"}`;
  const reading = route === RESULT_TOOL ? args : `{"tool": "${RESULT_TOOL}", "args": ${args}}`;
  const full = [
    `${why} It has ${length} characters, and is stored as ${handle}.`,
    `Read it with ${route}(${reading}), adding ${isJson ? '"select" (JMESPath), ' : ""}"grep", or "offset" and "limit".`,
    ...(uris ? [`It holds the resources ${uris}.`] : []),
    isJson ? "Its shape, with example values:\n" : "It begins:\n",
  ].join("\n");
  const header = full.length < maxChars / 2 ? full : `${handle}: ${length} characters, for ${RESULT_TOOL}.\n`;
  // Half the size is left free for what the gateway may have to add.
  const room = Math.floor((maxChars - header.length) / 2);
  if (room < MIN_PREVIEW_CHARS) return header;
  const shown = slice(preview, 0, room).text;
  return `${header}${shown}${shown.length < (isJson ? preview.length : length) ? "…" : ""}`;
}
