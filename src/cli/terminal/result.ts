import { printable } from "../../text/terminal.ts";
import type { Json } from "../../wire/json.ts";
import { note, printJson, styled, write } from "./output.ts";

/** Runs of text between the control characters that data is laid out with: NUL, VT, FF, CR and the separators. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is kept
const BETWEEN_LAYOUT = /[^\0\v\f\r\x1c-\x1f]+/g;

/** Prints a tool's text to stdout, and a line on stderr for each block of another kind. */
export function printResult(result: Json): void {
  const texts = textsOf(result);
  const joined = texts.map((text, at) => (at < texts.length - 1 ? asLines(text) : text)).join("");
  const structured = result.get("structuredContent");
  if (texts.length === 0 && structured) printJson(structured);
  else write(process.stdout.isTTY ? asLines(printable(joined)) : joined.replace(BETWEEN_LAYOUT, printable));
  for (const block of blocksOf(result)) {
    if (textOf(block) === undefined) note(styled("dim", `[${outline(block)}: see it with --json]`));
  }
}

export function textsOf(result: Json): string[] {
  return blocksOf(result).flatMap((block) => textOf(block) ?? []);
}

function blocksOf(result: Json): Json[] {
  return result.get("content")?.items() ?? [];
}

function textOf(block: Json): string | undefined {
  return block.get("type")?.string === "text" ? block.get("text")?.string : undefined;
}

function asLines(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

function outline(block: Json): string {
  const body = block.get("resource") ?? block;
  const data = (body.get("data") ?? body.get("blob"))?.string;
  const size = data && `${Buffer.byteLength(data, "base64")} bytes`;
  return [block.get("type")?.string ?? "block", body.get("uri")?.string, body.get("mimeType")?.string, size]
    .flatMap((part) => (part ? part.slice(0, 200).replace(/\s/g, " ") : []))
    .join(", ");
}
