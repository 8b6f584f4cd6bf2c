import * as z from "zod";
import { defineTool, type ToolDeclaration } from "../../tools/tool.ts";
import { LANGUAGES, type LanguageName } from "./languages.ts";

/** Patterns travel as an argument, and Windows allows a command 32,767 characters. */
const MAX_PATTERN = 10_000;

const code = z.string().trim().min(1).max(MAX_PATTERN);
const related = z
  .string()
  .trim()
  .refine((text) => text !== "" && text.length <= MAX_PATTERN, `Give 1 to ${MAX_PATTERN} characters`)
  .optional();

const query = {
  pattern: code.describe("Whole code, bodies and types too; $X is one node, $$$X several"),
  language: z.enum(Object.keys(LANGUAGES) as LanguageName[]),
  path: z.string().default(".").describe("File or folder"),
  globs: z.array(z.string()).optional().describe("Such as src/**; ! excludes"),
  inside: related.describe("Pattern or node kind"),
  has: related,
  not: z.union([related.unwrap(), z.strictObject({ inside: related, has: related })]).optional(),
  offset: z.int().min(0).default(0),
};

export const astTools: readonly ToolDeclaration[] = [
  defineTool({
    name: "ast_grep_search",
    description: "Search code by its syntax, with a pattern such as console.log($$$ARGS).",
    annotations: { readOnlyHint: true, openWorldHint: false },
    schema: {
      ...query,
      context: z.int().min(0).max(10).default(2).describe("Lines around a match"),
      maxResults: z.int().min(1).max(100).default(20),
    },
    handler: async (args, context) => (await import("./search.ts")).search(args, context),
  }),
  defineTool({
    name: "ast_grep_replace",
    description: "Rewrite code that matches a syntax pattern; only a preview unless dryRun is false.",
    annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
    schema: {
      ...query,
      replacement: z.string().describe("May use the pattern's $X and $$$X; \\$ is a plain $"),
      dryRun: z.boolean().default(true),
    },
    handler: async (args, context) => (await import("./replace.ts")).replace(args, context),
  }),
];
