import type { Origin } from "../../config/origin.ts";
import { storeResult } from "../../home/results.ts";
import { clipped } from "../../text/line.ts";
import { RpcError } from "../../wire/errors.ts";
import { exactValue } from "../../wire/exact.ts";
import { Json } from "../../wire/json.ts";
import { RESULT_TOOL } from "../facade/definitions.ts";
import { type Contents, contentsOf, dataOf, documentOf } from "./contents.ts";
import { slice } from "./page.ts";
import { shapeOf } from "./shape.ts";

/** Whose a result is, and how much of it may be shown. */
export interface Storage {
  origin: Origin;
  /** The entries that it came from. Only a session that is served all of them can read it. */
  servers: string[];
  maxChars: number | undefined;
}

const PREVIEW_CHARS = 2000;
const MIN_PREVIEW_CHARS = 10;
const URIS_CHARS = 300;
const MAX_META_CHARS = 2000;

/** The result itself if it fits in `maxChars`, else a preview of it with a handle. */
export async function fit(result: Json, storage: Storage): Promise<Json> {
  const contents = contentsOf(result);
  // A host shows the model one or the other.
  const length = Math.max(
    contents.texts.reduce((sum, text) => sum + text.length, 0),
    contents.structured?.text.length ?? 0,
  );
  return length <= (storage.maxChars ?? length)
    ? result
    : setAside(result, contents, "The result is too long to show.", storage);
}

/** A JSON-RPC error under its own code, with a preview and a handle for its message and data. */
export async function fitError(error: RpcError, storage: Storage): Promise<RpcError> {
  const text = documentOf({ texts: [error.message], structured: error.body.get("data"), media: [] });
  const contents: Contents = { texts: [text], structured: undefined, media: [] };
  const answer = await setAside(Json.EMPTY, contents, "The error is too long to show.", storage);
  return new RpcError(error.code, contentsOf(answer).texts.join(""));
}

/** Stores a result, and answers with why, its handle, a preview and its media. */
export async function setAside(
  result: Json,
  contents: Contents,
  why: string,
  { origin, servers, maxChars }: Storage,
): Promise<Json> {
  const { texts, structured, media } = contents;
  const handle = await storeResult(origin, Json.object({ servers, texts, structured, maxChars }));
  const document = documentOf(contents);
  const data = dataOf(contents);
  const isJson = data.kind === "object" || data.kind === "array";
  const uris = (result.get("content")?.items() ?? []).flatMap(
    (block) => block.get("resource")?.get("uri")?.string ?? [],
  );
  const full = [
    `${why} It has ${document.length} characters, and is stored as ${handle}.`,
    `Read it with call({"tool": "${RESULT_TOOL}", "args": {"handle": "${handle}"}}), adding ${isJson ? '"select" (JMESPath), ' : ""}"grep", or "offset" and "limit".`,
    ...(uris.length > 0 ? [`It holds the resources ${clipped(uris.join(", "), URIS_CHARS)}.`] : []),
    isJson ? "Its shape, with example values:\n" : "It begins:\n",
  ].join("\n");
  const limit = maxChars ?? Number.POSITIVE_INFINITY;
  const header = full.length < limit / 2 ? full : `${handle}: ${document.length} characters, for ${RESULT_TOOL}.\n`;
  // Half the size is left free for what the gateway may have to add.
  const room = Math.floor(Math.min(PREVIEW_CHARS, (limit - header.length) / 2));
  let preview = "";
  if (room >= MIN_PREVIEW_CHARS) preview = isJson ? shapeOf(exactValue(data), room) : openingOf(document, room);
  const meta = result.get("_meta");
  // No structured content, or a host would show the model that in place of this text.
  return Json.object({
    content: Json.array([{ type: "text", text: header + preview }, ...media]),
    isError: result.get("isError"),
    _meta: meta && meta.size <= MAX_META_CHARS ? meta : undefined,
  });
}

function openingOf(text: string, chars: number): string {
  return `${slice(text, 0, chars).text}${text.length > chars ? "…" : ""}`;
}
