import type { Position } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import { type Answer, groupBy, type Paging, paged, pageOf, paragraphs } from "../answer.ts";
import { positionData, positionText } from "./format.ts";
import type { Place } from "./locations.ts";
import { enclosing, outlineIfAny, pathName } from "./outline.ts";
import type { FileQuery } from "./query.ts";
import { sourceIn, sourceLines } from "./source.ts";
import { leftoversAnswer, type Uses, unsearchedNotes } from "./uses.ts";

const MAX_LINE_CHARS = 160;

/** A page of places by file, each with its line of source and the symbol that it is in. */
export async function placesAnswer(
  query: FileQuery,
  noun: string,
  places: Place[],
  paging: Paging,
  uses: Omit<Uses, "places"> = { name: "", leftovers: [] },
): Promise<Answer> {
  const lines = [places.length > 0 ? `${counted(places.length, noun)}:` : `No ${noun}s found.`];
  const files: object[] = [];
  for (const [path, group] of groupBy(pageOf(places, paging), (place) => place.path)) {
    const source = sourceIn(query.server.tree, path);
    const outline = await outlineIfAny(query, path);
    const file = query.show(path);
    lines.push(file);
    const shown = group.map(({ range: { start } }) => {
      const around = enclosing(outline, start);
      const within = around && pathName(around);
      const text = source && excerpt(sourceLines(source), start);
      lines.push(`  ${positionText(start)}${within ? ` in ${within}` : ""}${text ? `: ${text}` : ""}`);
      return { ...positionData(start), in: within, text };
    });
    files.push({ file, [`${noun}s`]: shown });
  }
  const rest = leftoversAnswer(uses, paging, query.show);
  const answer = { text: paragraphs(lines.join("\n"), rest.text), data: { total: places.length, files, ...rest.data } };
  return paged({ ...answer, notes: uses.name ? unsearchedNotes(query) : [] }, paging, places, uses.leftovers);
}

/** The line, or the part of a long one that is around the position. */
function excerpt(lines: string[], { line, character }: Position): string {
  const text = lines[line] ?? "";
  if (text.trim().length <= MAX_LINE_CHARS) return text.trim();
  const start = Math.max(0, character - MAX_LINE_CHARS / 2);
  const end = start + MAX_LINE_CHARS;
  return `${start > 0 ? "…" : ""}${text.slice(start, end).trim()}${end < text.length ? "…" : ""}`;
}
