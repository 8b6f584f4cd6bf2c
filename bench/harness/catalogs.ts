import type { ToolDefinition } from "../../src/wire/protocol.ts";
import { loadCatalogs } from "../../test/corpus/catalogs.ts";

export interface Catalog {
  server: string;
  instructions: string | null;
  tools: ToolDefinition[];
}

/** Tools a server. As with real ones, most servers are small and a few hold half of all tools. */
const SIZES = [1, 2, 8, 9, 13, 14, 20, 23, 25, 26, 27, 29, 30, 35, 40, 45, 55, 60, 90, 120, 160, 200, 250, 280, 360];
const VERBS = "create list get update delete search move export archive assign".split(" ");
const THINGS = "issue file message page user event invoice branch table report comment order".split(" ");
const SCOPES = ["project", "team", "shared"];
const FIELDS = "id owner title body state label parent since until format sort cursor".split(" ");

/** `count` catalogs: the recorded ones where they are present, repeated under new names as needed. */
export function catalogsFor(count: number): { catalogs: Catalog[]; origin: "recorded" | "generated" } {
  const recorded = loadCatalogs();
  const base: Catalog[] = recorded.length > 0 ? recorded : SIZES.map(generatedCatalog);
  const copies = Array.from({ length: Math.ceil(count / base.length) }, (_, copy) =>
    base.map((catalog) => (copy === 0 ? catalog : { ...catalog, server: `${catalog.server}-${copy + 1}` })),
  );
  return { catalogs: copies.flat().slice(0, count), origin: recorded.length > 0 ? "recorded" : "generated" };
}

function generatedCatalog(size: number, index: number): Catalog {
  const tools = SCOPES.flatMap((scope) =>
    THINGS.flatMap((thing) => VERBS.map((verb) => generatedTool(verb, scope, thing))),
  );
  return { server: `server${index + 1}`, instructions: null, tools: tools.slice(0, size) };
}

function generatedTool(verb: string, scope: string, thing: string): ToolDefinition {
  const properties = FIELDS.map((field) => [
    field,
    {
      type: "string",
      description: `The ${field} of the ${scope} ${thing} to ${verb}. Leave it out to use the account's default.`,
    },
  ]);
  return {
    name: `${verb}_${scope}_${thing}`,
    description: `Use this to ${verb} a ${scope} ${thing}. Returns the ${thing} as JSON, or says why access was refused.`,
    inputSchema: { type: "object", properties: Object.fromEntries(properties), required: ["id"] },
  };
}
