import { relative } from "node:path";
import type { ToolContext, ToolOutput } from "../tools/tool.ts";
import { realOrSame } from "./folders.ts";
import { isWithin } from "./omc/confine.ts";

/** If a result has structured content, hosts show the model only that, so `data` must say all that `text` does. */
export interface Answer {
  text: string;
  data?: object;
  /** What the reader should know of this answer. */
  notes?: string[];
}

export interface Paging {
  offset: number;
  limit: number;
}

/** Gives a path as answers show it. */
export type ShowPath = (path: string) => string;

export function outputOf({ text, data, notes = [] }: Answer): ToolOutput {
  const distinct = [...new Set(notes)];
  const whole = [text, ...distinct].join("\n\n");
  if (!data) return whole;
  const structuredContent = distinct.length > 0 ? { ...data, notes: distinct } : { ...data };
  return { content: [{ type: "text", text: whole }], structuredContent };
}

export function withNotes(answer: Answer, notes: Iterable<string>): Answer {
  return { ...answer, notes: [...(answer.notes ?? []), ...notes] };
}

export function pageOf<Item>(items: Item[], { offset, limit }: Paging): Item[] {
  return items.slice(offset, offset + limit);
}

/** Adds the offset of the next page, if any of these lists goes on past this one. */
export function paged(answer: Answer, { offset, limit }: Paging, ...lists: { length: number }[]): Answer {
  const nextOffset = offset + limit;
  if (lists.every(({ length }) => length <= nextOffset)) return answer;
  const text = `${answer.text}\n\nThere is more: repeat the call with offset ${nextOffset}.`;
  return { ...answer, text, data: answer.data && { ...answer.data, nextOffset } };
}

/** Paths in the project are shown relative to it, which is also how arguments are read. */
export async function pathShower(context: ToolContext): Promise<ShowPath> {
  const project = realOrSame(await context.project());
  return (path) => (path.startsWith(project) && isWithin(project, path) ? relative(project, path) || "." : path);
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** How much of a long text one answer holds. */
export const PAGE_CHARACTERS = 20_000;

/** The page of a text that starts at `offset`. It ends with a line where it can, and says how to go on. */
export function pageOfText(text: string, offset: number, goOn = "repeat the call with"): string {
  if (offset > 0 && offset >= text.length) throw new Error(`offset is past the end, which is at ${text.length}.`);
  let end = offset + PAGE_CHARACTERS;
  if (end >= text.length) return text.slice(offset);
  const lineEnd = text.lastIndexOf("\n", end - 1) + 1;
  if (lineEnd > offset + PAGE_CHARACTERS / 2) end = lineEnd;
  else if (/[\uDC00-\uDFFF]/.test(text[end] ?? "")) end--;
  return `${text.slice(offset, end)}\n[There are ${text.length - end} more characters: ${goOn} offset ${end}.]`;
}
