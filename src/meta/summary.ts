import { isDeprecated } from "../schema/hints.ts";
import { signature } from "../schema/signature.ts";
import { clipped, oneLine } from "../text/line.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { openingSentence, WINDOW } from "./sentence.ts";

const MAX_LENGTH = 120;

/** Openings that a server puts before every description, and that say nothing of this tool. */
const OPENINGS = [
  // "[Acme]-Docs-Tables-…", "[Acme] …" and "Acme | …"
  /^\[[^\]]{1,40}\]-(?:[A-Z][^-]{0,70}-)+(?=[A-Z])/,
  /^\[[^\]]{1,40}\](?!\()[\s:-]*/,
  /^[\w .-]{1,24} \| /,
  /^(?:purpose|description|summary|overview|use ?case|what it does):\s+/i,
  /^(?:you can )?(?:use|call) (?:this(?: \w+)?|it) to /i,
  /^use (?:this(?: \w+)? )?(?:when|if) (?:you|the user) (?:needs?|wants?|asks?) to /i,
  /^(?:this|the|a) (?:tool|function|endpoint|method|api|action) (?:(?:allows|enables) (?:you|users) to|lets you|(?:is used|can be used) to|to|will|that) /i,
  /^this (?:tool|function|endpoint|method|api|action) (?=(?:\w+ly )?\w{3,}s )/i,
];

/** A sentence on the terms of use, which some descriptions put in a paragraph ahead of the purpose. */
const CAVEAT =
  /^(?:requires|only available|for example|(?:important|note|warning|caution):)|^(?:the|this|you) .*\b(?:is required|must|is deprecated)\b/i;

/** One search result: `files__delete(path) [destructive] — Delete a file.` */
export function hitLine(name: string, tool: ToolDefinition, marks: string[] = []): string {
  const destructive = tool.annotations?.destructiveHint === true && tool.annotations.readOnlyHint !== true;
  const text = summary(tool);
  const deprecated = isDeprecated(tool) && !/deprecated/i.test(text);
  const all = [...(deprecated ? ["deprecated"] : []), ...(destructive ? ["destructive"] : []), ...marks];
  return oneLine(`${signature(name, tool)}${all.length > 0 ? ` [${all.join(", ")}]` : ""} — ${text}`);
}

/** A few words on what a tool does: from its description, else its title, else its name. */
export function summary(tool: ToolDefinition): string {
  for (const text of [tool.description, tool.title, tool.annotations?.title]) {
    const sentence = typeof text === "string" ? withoutOpening(purpose(text)) : "";
    if (/[^\s!-/:-@[-`{-~]/.test(sentence)) return clipped(sentence, MAX_LENGTH);
  }
  const words = oneLine(tool.name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_.-]+/g, " "));
  return clipped(capitalised(words.toLowerCase()), MAX_LENGTH) || "No description";
}

function purpose(text: string): string {
  const first = plain(openingSentence(text));
  if (!CAVEAT.test(first)) return first;
  const paragraphs = text
    .trimStart()
    .slice(0, WINDOW)
    .split(/\n\s*\n/)
    .slice(1);
  const later = paragraphs.map((paragraph) => plain(openingSentence(paragraph))).find((next) => !CAVEAT.test(next));
  if (!later) return first;
  return /deprecated/i.test(first) ? `Deprecated. ${later}` : later;
}

/** Markdown links and emphasis as their text alone. */
function plain(sentence: string): string {
  return sentence
    .replace(/\[([^[\]]+)\]\([^()\s]+\)/g, "$1")
    .replace(/\*\*([^*]+)\*\*/g, "$1")
    .replaceAll("\\`", "`");
}

function withoutOpening(sentence: string): string {
  const rest = OPENINGS.reduce((text, opening) => text.replace(opening, ""), sentence);
  return rest === sentence ? sentence : capitalised(rest);
}

function capitalised(text: string): string {
  return text.replace(/^[a-z](?=[a-z]*\b)/, (letter) => letter.toUpperCase());
}
