import { defineTool, type ToolDeclaration } from "../../tools/tool.ts";
import { schema } from "./arguments.ts";

export const pythonTools: readonly ToolDeclaration[] = [
  defineTool({
    name: "python_repl",
    description: "Run Python in a session whose variables last between calls. Not sandboxed. Shows a final expression.",
    annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    schema,
    handler: async (args, context) => (await import("./repl.ts")).repl(args, context),
  }),
];
