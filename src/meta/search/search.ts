import type { ToolDefinition } from "../../wire/protocol.ts";
import { STOP_WORDS } from "./vocabulary.ts";
import { findStem, fold, listed, splitCamelCase, stemOf, wordsOf } from "./words.ts";

export interface SearchSource {
  server: string;
  /** The user's few words on the server. */
  description?: string;
  tools: readonly ToolDefinition[];
}

export interface SearchHit {
  server: string;
  tool: ToolDefinition;
}

const stopWords = listed(STOP_WORDS);

/** Every tool that matches the query, best first. */
export function search(sources: readonly SearchSource[], query: string): SearchHit[] {
  const whole = fold(query.trim());
  const stems = wordsOf(splitCamelCase(query))
    .filter((word) => !stopWords.has(word))
    .map(stemOf);
  const rows = sources.flatMap(({ server, description, tools }) =>
    tools.map((tool) => {
      const text = fold(`${tool.name}\n${tool.description ?? ""}`);
      const exact = whole === fold(tool.name) || whole === fold(`${server}__${tool.name}`);
      const name = fold(splitCamelCase(`${server} ${description ?? ""} ${tool.name}`));
      return { hit: { server, tool }, name, text, score: exact ? 1e9 : text.includes(whole) ? 0.01 : 0 };
    }),
  );
  for (const stem of new Set(stems)) {
    const counts = rows.map((row) => 3 * findStem(row.name, stem).length + findStem(row.text, stem).length);
    const rarity = Math.log(1 + rows.length / (1 + counts.filter(Boolean).length));
    rows.forEach((row, at) => {
      const count = counts[at] ?? 0;
      row.score += (rarity * count) / (count + 1.2);
    });
  }
  return rows
    .filter((row) => row.score > 0)
    .sort((a, b) => b.score - a.score)
    .map((row) => row.hit);
}
