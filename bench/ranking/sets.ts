import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolDefinition } from "../../src/wire/protocol.ts";
import { hasCatalogs, loadCatalogs } from "../../test/corpus/catalogs.ts";
import { outsideData } from "../../test/corpus/outside-data.ts";
import { sampleQueries, sampleSources } from "./sample.ts";
import type { Catalog } from "./searcher.ts";

export interface LabelledQuery {
  query: string;
  /** `server__tool` names, any one of which is a hit. */
  relevant: string[];
  /** Only `dev` queries may be tuned on, or be part of a test. */
  split?: "dev" | "test";
}

export interface RankingSet {
  name: string;
  sources: Catalog[];
  queries: LabelledQuery[];
}

const folder = outsideData("search") ?? "";

export const hasOutsideSets = hasCatalogs && folder !== "";

export const sampleSet: RankingSet = { name: "sample", sources: sampleSources, queries: sampleQueries };

/** The labelled sets that live outside the project. */
export function loadOutsideSets(): RankingSet[] {
  const catalogs: RankingSet = {
    name: "catalogs",
    sources: loadCatalogs().map(({ server, tools, instructions }) => ({ server, tools, instructions })),
    // This set has no split of its own.
    queries: queriesOf("catalogs").map((query, line) => ({ ...query, split: line % 2 === 0 ? "dev" : "test" })),
  };
  const others = ["azure", "livemcpbench", "mcpproxy", "metatool"];
  return [catalogs, ...others.map((name) => ({ name, sources: sourcesOf(name), queries: queriesOf(name) }))];
}

function queriesOf(name: string): LabelledQuery[] {
  const lines = readFileSync(join(folder, name, "queries.jsonl"), "utf8").trim();
  return lines.split("\n").map((line) => JSON.parse(line));
}

function sourcesOf(name: string): Catalog[] {
  const tools: (ToolDefinition & { server: string })[] = JSON.parse(
    readFileSync(join(folder, name, "tools.json"), "utf8"),
  );
  const servers = new Set(tools.map((tool) => tool.server));
  return [...servers].map((server) => ({ server, tools: tools.filter((tool) => tool.server === server) }));
}
