import { withoutUnusedDefinitions } from "../schema/definitions.ts";
import { listableOutput } from "../schema/output.ts";
import { repaired } from "../schema/repair.ts";
import { withObjectRoot } from "../schema/root.ts";
import { mapSubschemas, type Schema, without } from "../schema/walk.ts";
import { isRecord } from "../text/record.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { firstSentence } from "./sentence.ts";

export interface ListingOptions {
  /** The name that the host sees. */
  name: string;
  /** False keeps whole descriptions, defaults, examples and `$schema`. */
  compress: boolean;
  /** False where results may be replaced by a preview, which the schema would not fit. */
  outputSchema: boolean;
}

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/** A tool's entry in `tools/list`. Clients refuse the whole list for one odd part, so each is repaired or dropped. */
export function listedTool(tool: ToolDefinition, options: ListingOptions): ToolDefinition {
  const finish = (schema: Schema): Schema => withoutUnusedDefinitions(options.compress ? shortened(schema) : schema);
  const description = asString(tool.description);
  const { $schema } = tool.inputSchema;
  const dialect = !options.compress && typeof $schema === "string" ? { $schema } : {};
  const output = options.outputSchema ? listableOutput(tool.outputSchema) : undefined;
  return withoutUndefined({
    ...tool,
    name: options.name,
    title: asString(tool.title),
    description: description && options.compress ? firstSentence(description) : description,
    inputSchema: { ...dialect, ...finish(withObjectRoot(repaired(tool.inputSchema).schema)) },
    outputSchema: output && finish(output),
    annotations: listedAnnotations(tool.annotations),
    icons: Array.isArray(tool.icons) ? tool.icons.filter(isIcon) : undefined,
    execution: listedExecution(tool.execution),
    _meta: isRecord(tool._meta) ? tool._meta : undefined,
  });
}

/** A tool as `describe` shows it: the upstream's own definition, less what tells a model nothing. */
export function describedTool(tool: ToolDefinition, name: string): ToolDefinition {
  const trimmed = (schema: Schema): Schema => withoutUnusedDefinitions(without(schema, ["$schema"]));
  return withoutUndefined({
    ...tool,
    name,
    inputSchema: trimmed(tool.inputSchema),
    outputSchema: isRecord(tool.outputSchema) ? trimmed(tool.outputSchema) : tool.outputSchema,
    icons: undefined,
  });
}

function shortened(schema: Schema): Schema {
  const short = mapSubschemas(without(schema, ["$comment", "examples", "default"]), shortened);
  if (typeof short.description === "string") short.description = firstSentence(short.description);
  return short;
}

function listedAnnotations(annotations: unknown): Record<string, unknown> | undefined {
  if (!isRecord(annotations)) return undefined;
  const odd = HINTS.filter((hint) => typeof annotations[hint] !== "boolean");
  return without(annotations, typeof annotations.title === "string" ? odd : [...odd, "title"]);
}

/** No tool requires a task of the host, since the gateway can wait for one in its place. */
function listedExecution(execution: unknown): Record<string, unknown> | undefined {
  const rest = isRecord(execution) ? without(execution, ["taskSupport"]) : {};
  const support = isRecord(execution) && execution.taskSupport;
  if (support === "required" || support === "optional") return { ...rest, taskSupport: "optional" };
  return Object.keys(rest).length > 0 ? rest : undefined;
}

function isIcon(icon: unknown): boolean {
  if (!isRecord(icon)) return false;
  const { src, mimeType = "", sizes = [], theme = "light" } = icon;
  return (
    Array.isArray(sizes) &&
    [src, mimeType, ...sizes].every((text) => typeof text === "string") &&
    (theme === "light" || theme === "dark")
  );
}

function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function withoutUndefined(tool: ToolDefinition): ToolDefinition {
  return Object.fromEntries(Object.entries(tool).filter(([, value]) => value !== undefined)) as ToolDefinition;
}
