import * as z from "zod";
import { defineTool, type ToolDeclaration } from "../../tools/tool.ts";

const file = z.string().min(1);
const line = z.int().min(1);
const character = z.int().min(0);
const POSITION = { file, line: line.describe("From 1"), character: character.describe("From 0") };
const RANGE = {
  file,
  startLine: line.describe("From 1"),
  startCharacter: character.optional().describe("From 0; required, or startChar"),
  endLine: line,
  endCharacter: character.optional().describe("Required, or endChar"),
  startChar: character.optional(),
  endChar: character.optional(),
};

/** A query edits nothing, but it is not read-only: the server that it starts may be the project's own program. */
const QUERY = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };

export const lspTools: readonly ToolDeclaration[] = [
  defineTool({
    name: "lsp_hover",
    description: "Show the type, signature and documentation of the symbol at a position.",
    schema: POSITION,
    handler: async (args, context) => (await import("./navigate.ts")).hover(args, context),
  }),
  defineTool({
    name: "lsp_goto_definition",
    description: "Find where the symbol at a position is defined.",
    schema: POSITION,
    handler: async (args, context) => (await import("./navigate.ts")).definition(args, context),
  }),
  defineTool({
    name: "lsp_find_references",
    description: "Find every use of the symbol at a position.",
    schema: { ...POSITION, includeDeclaration: z.boolean().default(true) },
    handler: async (args, context) => (await import("./navigate.ts")).references(args, context),
  }),
  defineTool({
    name: "lsp_document_symbols",
    description: "Outline a file's classes, functions and variables.",
    schema: { file },
    handler: async (args, context) => (await import("./symbols.ts")).documentSymbols(args, context),
  }),
  defineTool({
    name: "lsp_workspace_symbols",
    description: "Search a project's symbols by name.",
    schema: { query: z.string(), file: file.describe("Any source file of the project and language") },
    handler: async (args, context) => (await import("./symbols.ts")).workspaceSymbols(args, context),
  }),
  defineTool({
    name: "lsp_diagnostics",
    description: "Check a file for type errors, warnings and hints.",
    schema: { file, severity: z.enum(["error", "warning", "info", "hint"]).optional().describe("Only this level") },
    handler: async (args, context) => (await import("./diagnostics.ts")).fileDiagnostics(args, context),
  }),
  defineTool({
    name: "lsp_diagnostics_directory",
    description: "Check all source files in a directory for errors and warnings.",
    schema: {
      directory: z.string().min(1),
      strategy: z.enum(["tsc", "lsp", "auto"]).default("auto").describe("auto uses tsc where there is a tsconfig.json"),
    },
    handler: async (args, context) => (await import("./directory.ts")).directoryDiagnostics(args, context),
  }),
  defineTool({
    annotations: { readOnlyHint: true, openWorldHint: false },
    name: "lsp_servers",
    description: "List installed language servers, and how to install the missing ones.",
    schema: {},
    handler: async (_args, context) => (await import("./servers.ts")).listServers(context),
  }),
  defineTool({
    name: "lsp_prepare_rename",
    description: "Check whether the symbol at a position can be renamed.",
    schema: POSITION,
    handler: async (args, context) => (await import("./rename.ts")).prepareRename(args, context),
  }),
  defineTool({
    name: "lsp_rename",
    description: "List the edits that rename a symbol across the project, without applying them.",
    schema: { ...POSITION, newName: z.string().trim().min(1) },
    handler: async (args, context) => (await import("./rename.ts")).rename(args, context),
  }),
  defineTool({
    name: "lsp_code_actions",
    description: "List the quick fixes and refactorings for a range.",
    schema: RANGE,
    handler: async (args, context) => (await import("./actions.ts")).listActions(args, context),
  }),
  defineTool({
    name: "lsp_code_action_resolve",
    description: "Show the edits of one code action, without applying them.",
    schema: { ...RANGE, actionIndex: z.int().min(1).describe("Its number in lsp_code_actions for this range") },
    handler: async (args, context) => (await import("./actions.ts")).resolveAction(args, context),
  }),
].map((tool) => ({ annotations: QUERY, ...tool }));
