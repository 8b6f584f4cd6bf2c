import { type SearchSource, search } from "../../src/search/search.ts";
import { buildIndex } from "../../src/search/tool-index.ts";
import type { ToolDefinition } from "../../src/wire/protocol.ts";

export interface Catalog extends Omit<SearchSource, "index"> {
  tools: readonly ToolDefinition[];
  instructions?: string | null;
}

type Searcher = (query: string, limit?: number) => { server: string; tool: ToolDefinition }[];

/** Indexes some catalogs, and searches them as `discover` does but with no gateway. */
export function searcherOf(catalogs: readonly Catalog[]): Searcher {
  const sources = catalogs.map((catalog) => ({ ...catalog, index: buildIndex(catalog.tools, catalog.instructions) }));
  return (query, limit) =>
    search(sources, query, limit).matches.map(({ source, position }) => {
      const { server, tools } = catalogs[source] as Catalog;
      return { server, tool: tools[position] as ToolDefinition };
    });
}
