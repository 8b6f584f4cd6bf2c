import type {
  CallHierarchyIncomingCall,
  CallHierarchyItem,
  CallHierarchyOutgoingCall,
} from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import type { Answer, Paging } from "../answer.ts";
import { inOrder } from "./locations.ts";
import { placesAnswer } from "./places-answer.ts";
import { at, request } from "./query.ts";
import { pathOf } from "./source.ts";
import { queryTarget, type Target } from "./target.ts";
import { findUses } from "./uses.ts";

/** The calls of a function, each with the function that makes it, or the definitions of those that it calls. */
export function calls(
  args: Target & Paging & { direction: "callers" | "callees" },
  context: ToolContext,
): Promise<Answer> {
  return queryTarget(args, context, async (query, position) => {
    const uses = args.direction === "callers" ? await findUses(query, position) : undefined;
    const items = await request<CallHierarchyItem[] | null>(
      query,
      "textDocument/prepareCallHierarchy",
      at(query, position),
    );
    if (!items?.length) throw new Error(`${query.server.client.name} finds no function or method here`);
    const ask = async <Call>(method: string): Promise<Call[]> => {
      const answers = items.map((item) => request<Call[] | null>(query, `callHierarchy/${method}`, { item }));
      return (await Promise.all(answers)).flatMap((each) => each ?? []);
    };
    if (!uses) {
      const callees = await ask<CallHierarchyOutgoingCall>("outgoingCalls");
      const places = callees.map(({ to }) => ({ path: pathOf(to.uri), range: to.selectionRange }));
      return placesAnswer(query, "callee", inOrder(places), args);
    }
    const callers = await ask<CallHierarchyIncomingCall>("incomingCalls");
    const places = callers.flatMap(({ from, fromRanges }) =>
      fromRanges.map((range) => ({ path: pathOf(from.uri), range })),
    );
    return placesAnswer(query, "call", inOrder(places), args, uses);
  });
}
