import { signature } from "../schema/signature.ts";
import { oneLine } from "../text/line.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { summary } from "./summary.ts";

/** One search result: `files__delete(path) [destructive] — Delete a file.` */
export function hitLine(name: string, tool: ToolDefinition, marks: string[] = []): string {
  const destructive = tool.annotations?.destructiveHint === true && tool.annotations.readOnlyHint !== true;
  const all = destructive ? ["destructive", ...marks] : marks;
  return oneLine(`${signature(name, tool)}${all.length > 0 ? ` [${all.join(", ")}]` : ""} — ${summary(tool)}`);
}
