import { Json } from "../wire/json.ts";

/** A larger object may have more members than can be indexed. */
const INDEXED_BYTES = 256 * 1024;

export function textResult(...blocks: string[]): Json {
  return Json.of({ content: blocks.map((text) => ({ type: "text", text })) });
}

export function errorResult(text: string): Json {
  return Json.of({ content: [{ type: "text", text }], isError: true });
}

export function isErrorResult(result: Json): boolean {
  return result.get("isError")?.text === "true";
}

/**
 * The result with a word from the gateway after its own content. Where there is structured content, hosts show
 * the model nothing else, so it goes there too, unless the host would check that against an output schema.
 */
export function withNotice(result: Json, notice: string, isChecked: boolean): Json {
  const structured = result.get("structuredContent");
  const content = result.get("content");
  const block = { type: "text", text: notice };
  const noted = (object: Json): Json =>
    object.size < INDEXED_BYTES ? object.with({ facadeNotice: notice }) : object.plus(notice, "facadeNotice");
  return result.with({
    content: content?.kind === "array" ? content.plus(block) : [block],
    structuredContent: structured?.kind === "object" && !isChecked ? noted(structured) : structured,
  });
}
