import { Json } from "../wire/json.ts";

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
  return result.with({
    content: Json.array([...(result.get("content")?.items() ?? []), { type: "text", text: notice }]),
    structuredContent:
      structured?.kind === "object" && !isChecked ? structured.with({ facadeNotice: notice }) : structured,
  });
}
