import type { Hover } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import type { Answer, Paging } from "../answer.ts";
import { rangeText } from "./format.ts";
import { spotsAt } from "./locations.ts";
import { at, request } from "./query.ts";
import { spotsAnswer } from "./spots.ts";
import { subclassSpots } from "./subclasses.ts";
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
    spotsAnswer(query, "definition", await spotsAt(query, "definition", position), ALL),
  );
}

export function references(
  args: Target & Paging & { includeDeclaration: boolean },
  context: ToolContext,
): Promise<Answer> {
  return queryTarget(args, context, async (query, position) => {
    const uses = await findUses(query, position);
    const spots = args.includeDeclaration
      ? uses.spots
      : await spotsAt(query, "references", position, { context: { includeDeclaration: false } });
    return spotsAnswer(query, "reference", spots, args, uses);
  });
}

export function implementations(args: Target & Paging, context: ToolContext): Promise<Answer> {
  return queryTarget(args, context, async (query, position) => {
    const { capabilities, launch } = query.server;
    const uses = await findUses(query, position);
    const spots =
      launch.language.id === "python" && !capabilities?.implementationProvider
        ? await subclassSpots(query, position)
        : await spotsAt(query, "implementation", position);
    // An implementation need not count as a reference, and is then no leftover.
    const leftovers = await leftoversOf(query, uses.name, [...uses.spots, ...spots]);
    return spotsAnswer(query, "implementation", spots, args, { ...uses, leftovers });
  });
}
