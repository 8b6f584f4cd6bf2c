import * as z from "zod/mini";
import { isRecord } from "../text/record.ts";
import type { Era, ServerCapabilities, ToolDefinition } from "../wire/protocol.ts";

/** All that a server offers, as it last said. */
export interface Catalog {
  format: 1;
  /** A digest of the config that it was fetched with. */
  key: string;
  fetchedAt: number;
  era: Era;
  capabilities: ServerCapabilities;
  instructions?: string | undefined;
  tools: ToolDefinition[];
  /** The other lists arrive after the tools, and are absent until then. */
  prompts?: Prompt[] | undefined;
  resourceTemplates?: ResourceTemplate[] | undefined;
  /** By the working directory of the gateway that asked, since many servers list the project's files. */
  resources?: Record<string, Resource[]> | undefined;
  /** Lists that the server never answered. Asking may have side effects, such as opening a login page. */
  hung?: string[] | undefined;
  /** Lists that it has answered with an error. */
  failed?: string[] | undefined;
}

export type Prompt = { name: string; [key: string]: unknown };
export type Resource = Prompt & { uri: string };
export type ResourceTemplate = Prompt & { uriTemplate: string };

export interface Lists {
  tools: ToolDefinition[];
  prompts: Prompt[];
  resources: Resource[];
  resourceTemplates: ResourceTemplate[];
}
export type ListName = keyof Lists;

const FRESH_MS = 7 * 24 * 60 * 60 * 1000;

let schema: z.ZodMiniType<Catalog> | undefined;

/** Returns undefined for a damaged file, or one of another format. */
export function parseCatalog(text: string): Catalog | undefined {
  try {
    schema ??= catalogSchema();
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function isRecent(fetchedAt: number): boolean {
  // A date far ahead would otherwise never expire.
  return Math.abs(Date.now() - fetchedAt) < FRESH_MS;
}

/** Checks a list in place: a schema for each item would copy thousands of them at start-up. */
function listOf<Item>(fits: (item: Record<string, unknown>) => boolean): z.ZodMiniType<Item[]> {
  return z.custom<Item[]>(
    (list) =>
      Array.isArray(list) && list.every((item) => isRecord(item) && typeof item.name === "string" && fits(item)),
  );
}

function catalogSchema(): z.ZodMiniType<Catalog> {
  return z.object({
    format: z.literal(1),
    key: z.string(),
    fetchedAt: z.number(),
    era: z.enum(["legacy", "modern"]),
    capabilities: z.custom<ServerCapabilities>(isRecord),
    instructions: z.optional(z.string()),
    tools: listOf<ToolDefinition>((tool) => isRecord(tool.inputSchema) && typeof (tool.description ?? "") === "string"),
    prompts: z.optional(listOf<Prompt>(() => true)),
    resourceTemplates: z.optional(listOf<ResourceTemplate>((template) => typeof template.uriTemplate === "string")),
    resources: z.optional(
      z.record(
        z.string(),
        listOf<Resource>((resource) => typeof resource.uri === "string"),
      ),
    ),
    hung: z.optional(z.array(z.string())),
    failed: z.optional(z.array(z.string())),
  });
}
