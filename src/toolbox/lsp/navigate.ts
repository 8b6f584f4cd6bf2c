import type { Hover } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import type { Answer, Paging } from "../answer.ts";
import { rangeText } from "./format.ts";
import { placesAt } from "./locations.ts";
import { placesAnswer } from "./places-answer.ts";
import { at, request } from "./query.ts";
import { subclassPlaces } from "./subclasses.ts";
import { queryTarget, type Target } from "./target.ts";
import { findUses, leftoversOf } from "./uses.ts";

const ALL: Paging = { offset: 0, limit: Number.POSITIVE_INFINITY };

export function hover(target: Target, context: ToolContext): Promise<Answer> {
  return queryTarget(target, context, async (query, position) => {
    const found = await request<Hover | null>(query, "textDocument/hover", at(query, position));
    const parts = [found?.contents ?? []].flat().map((part) => (typeof part === "string" ? part : part.value));
    const text = parts.join("\n\n").trim();
    if (!text) return { text: "Nothing is known of this position." };
    return { text: found?.range ? `${text}\n\nRange: ${rangeText(found.range)}` : text };
  });
}

export function definition(target: Target, context: ToolContext): Promise<Answer> {
  return queryTarget(target, context, async (query, position) =>
    placesAnswer(query, "definition", await placesAt(query, "definition", position), ALL),
  );
}

export function references(
  args: Target & Paging & { includeDeclaration: boolean },
  context: ToolContext,
): Promise<Answer> {
  return queryTarget(args, context, async (query, position) => {
    const uses = await findUses(query, position);
    const places = args.includeDeclaration
      ? uses.places
      : await placesAt(query, "references", position, { context: { includeDeclaration: false } });
    return placesAnswer(query, "reference", places, args, uses);
  });
}

export function implementations(args: Target & Paging, context: ToolContext): Promise<Answer> {
  return queryTarget(args, context, async (query, position) => {
    const { capabilities, launch } = query.server;
    const uses = await findUses(query, position);
    const places =
      launch.language.id === "python" && !capabilities?.implementationProvider
        ? await subclassPlaces(query, position)
        : await placesAt(query, "implementation", position);
    // A server may not count an implementation as a reference, so it must be taken out of the leftovers here.
    const leftovers = await leftoversOf(query, uses.name, [...uses.places, ...places]);
    return placesAnswer(query, "implementation", places, args, { ...uses, leftovers });
  });
}
