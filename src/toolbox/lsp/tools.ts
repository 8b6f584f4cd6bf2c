import * as z from "zod";
import type { LanguageServers } from "../../config/types.ts";
import type { ToolContext, ToolDeclaration } from "../../tools/tool.ts";
import type { Answer } from "../answer.ts";
import type * as Handlers from "./handlers.ts";

interface LspTool<Shape extends z.ZodRawShape = z.ZodRawShape> extends Omit<ToolDeclaration, "schema" | "handler"> {
  schema: Shape;
  /** The code is loaded by the first call. */
  pick(handlers: typeof Handlers): (args: z.output<z.ZodObject<Shape>>, context: ToolContext) => Promise<Answer>;
}

const file = z.string().min(1);
const line = z.int().min(1);
const character = z.int().min(0);
const symbol = z.string().trim().min(1);
const TARGET = {
  symbol: symbol.optional().describe("A name or path, such as Router.match; or give file, line and character"),
  file: file.optional(),
  line: line.optional().describe("From 1"),
  character: character.optional().describe("From 0"),
};
const RANGE = {
  symbol: symbol.optional().describe("A name or path, in place of a range"),
  file: file.optional(),
  startLine: line.optional().describe("From 1"),
  startCharacter: character.optional().describe("From 0"),
  endLine: line.optional(),
  endCharacter: character.optional(),
  startChar: character.optional(),
  endChar: character.optional(),
};
const PAGE = { offset: z.int().min(0).default(0), limit: z.int().min(1).default(200) };

/** A query edits nothing, but it is not read-only: the server that it starts may be the project's own program. */
const QUERY = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };
const WRITES = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false };

/** The tools, with the language servers that the config adds or changes. */
export function lspTools(servers: LanguageServers = {}): ToolDeclaration[] {
  return TOOLS.map(({ pick, ...tool }) => ({
    annotations: QUERY,
    ...tool,
    async handler(args, context) {
      const handlers = await import("./handlers.ts");
      handlers.configureLanguages(context, servers);
      return handlers.outputOf(await pick(handlers)(args, context));
    },
  }));
}

function define<Shape extends z.ZodRawShape>(tool: LspTool<Shape>): LspTool {
  return tool as unknown as LspTool;
}

const TOOLS: readonly LspTool[] = [
  define({
    name: "lsp_hover",
    description: "Show the type, signature and documentation of a symbol.",
    schema: TARGET,
    pick: (handlers) => handlers.hover,
  }),
  define({
    name: "lsp_goto_definition",
    description: "Find where a symbol is defined.",
    schema: TARGET,
    pick: (handlers) => handlers.definition,
  }),
  define({
    name: "lsp_find_references",
    description: "Find every use of a symbol.",
    schema: { ...TARGET, includeDeclaration: z.boolean().default(true), ...PAGE },
    pick: (handlers) => handlers.references,
  }),
  define({
    name: "lsp_document_symbols",
    description: "Outline a file's classes, functions and variables.",
    schema: {
      file,
      depth: z.int().min(1).optional().describe("1 for the top level only"),
      kinds: z.array(z.string()).optional().describe("Such as class, function or method"),
      ...PAGE,
    },
    pick: (handlers) => handlers.documentSymbols,
  }),
  define({
    name: "lsp_workspace_symbols",
    description: "Search a project's symbols by name.",
    schema: { query: z.string(), file: file.describe("Any source file of the project and language"), ...PAGE },
    pick: (handlers) => handlers.workspaceSymbols,
  }),
  define({
    name: "lsp_diagnostics",
    description: "Check a file for type errors, warnings and hints.",
    schema: {
      file,
      severity: z.enum(["error", "warning", "info", "hint"]).optional().describe("Only this level"),
      ...PAGE,
    },
    pick: (handlers) => handlers.fileDiagnostics,
  }),
  define({
    name: "lsp_diagnostics_directory",
    description: "Check all source files in a directory for errors and warnings.",
    schema: {
      directory: z.string().min(1),
      strategy: z.enum(["tsc", "lsp", "auto"]).default("auto").describe("auto uses tsc where there is a tsconfig.json"),
      ...PAGE,
    },
    pick: (handlers) => handlers.directoryDiagnostics,
  }),
  define({
    annotations: { readOnlyHint: true, openWorldHint: false },
    name: "lsp_servers",
    description: "List installed language servers, and how to install the missing ones.",
    schema: {},
    pick: (handlers) => handlers.listServers,
  }),
  define({
    name: "lsp_prepare_rename",
    description: "Check whether a symbol can be renamed.",
    schema: TARGET,
    pick: (handlers) => handlers.prepareRename,
  }),
  define({
    name: "lsp_rename",
    description: "Preview renaming a symbol across the project, as a diff that lsp_apply writes.",
    schema: { ...TARGET, newName: z.string().trim().min(1), ...PAGE },
    pick: (handlers) => handlers.rename,
  }),
  define({
    name: "lsp_code_actions",
    description: "List the quick fixes and refactorings for a range.",
    schema: RANGE,
    pick: (handlers) => handlers.listActions,
  }),
  define({
    name: "lsp_code_action_resolve",
    description: "Preview one code action, as a diff that lsp_apply writes.",
    schema: {
      ...RANGE,
      actionIndex: z.int().min(1).describe("Its number in lsp_code_actions for this range"),
      ...PAGE,
    },
    pick: (handlers) => handlers.resolveAction,
  }),
  define({
    name: "lsp_find_symbol",
    description: "Find where a function, class, method or variable is defined, by name, and read its source.",
    schema: {
      symbol: symbol.describe("A name, a part of one, or a path such as Router.match"),
      kind: z.string().optional().describe("Such as class, function or method"),
      file: file.optional(),
      body: z.boolean().default(false).describe("Include the source"),
      ...PAGE,
      limit: z.int().min(1).default(20),
    },
    pick: (handlers) => handlers.findSymbol,
  }),
  define({
    name: "lsp_implementations",
    description: "Find what implements or overrides an interface, class or method.",
    schema: { ...TARGET, ...PAGE },
    pick: (handlers) => handlers.implementations,
  }),
  define({
    name: "lsp_calls",
    description: "Find the callers of a function, or the functions that it calls.",
    schema: { ...TARGET, direction: z.enum(["callers", "callees"]).default("callers"), ...PAGE },
    pick: (handlers) => handlers.calls,
  }),
  define({
    annotations: WRITES,
    name: "lsp_apply",
    description: "Write a previewed rename or code action, to all its files or none, and report new errors.",
    schema: { id: z.string().describe("The edit_… of lsp_rename or lsp_code_action_resolve") },
    pick: (handlers) => handlers.applyPreview,
  }),
  define({
    annotations: WRITES,
    name: "lsp_edit_symbol",
    description: "Replace a definition, insert code before or after it, or delete it if unused. Reports new errors.",
    schema: {
      symbol: symbol.describe("A name or path, such as Router.match"),
      action: z.enum(["replace", "insert_before", "insert_after", "delete"]),
      text: z.string().optional().describe("Whole definitions, with their signatures"),
      file: file.optional(),
      line: line.optional().describe("Of the name, to pick among several"),
    },
    pick: (handlers) => handlers.editSymbol,
  }),
];
