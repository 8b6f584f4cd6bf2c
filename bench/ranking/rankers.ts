import MiniSearch from "minisearch";
import { type Catalog, searcherOf } from "./searcher.ts";

/** Indexes some servers, and returns a function from a query to the best five `server__tool` names. */
export type Ranker = (sources: Catalog[]) => (query: string) => string[];

interface Document {
  id: string;
  description: string;
}

const TOP = 5;

export const facadeRanker: Ranker = (sources) => {
  const find = searcherOf(sources);
  return (query) => find(query, TOP).map(({ server, tool }) => `${server}__${tool.name}`);
};

const substring: Ranker = (sources) => {
  const texts = documentsOf(sources).map(({ id, description }) => ({ id, text: `${id} ${description}`.toLowerCase() }));
  return (query) => {
    const part = query.toLowerCase();
    return topIds(texts.filter(({ text }) => text.includes(part)));
  };
};

const miniSearch: Ranker = (sources) => {
  const index = new MiniSearch<Document>({ fields: ["id", "description"] });
  index.addAll(documentsOf(sources));
  return (query) => topIds(index.search(query));
};

/** Okapi BM25 (k1 1.2, b 0.75) over name and description as one text, with no stems or stop words. */
const plainBm25: Ranker = (sources) => {
  const split = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const documents = documentsOf(sources).map(({ id, description }) => ({ id, words: split(`${id} ${description}`) }));
  const average = documents.reduce((sum, { words }) => sum + words.length, 0) / documents.length;
  const postings = new Map<string, Map<(typeof documents)[number], number>>();
  for (const document of documents) {
    for (const word of document.words) {
      const counts = postings.get(word) ?? new Map();
      postings.set(word, counts.set(document, (counts.get(document) ?? 0) + 1));
    }
  }
  return (query) => {
    const scores = new Map<string, number>();
    for (const counts of split(query).flatMap((word) => postings.get(word) ?? [])) {
      const rarity = Math.log(1 + (documents.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [{ id, words }, count] of counts) {
        const score = (rarity * count) / (count + 1.2 * (0.25 + (0.75 * words.length) / average));
        scores.set(id, (scores.get(id) ?? 0) + score);
      }
    }
    return topIds([...scores].sort((left, right) => right[1] - left[1]).map(([id]) => ({ id })));
  };
};

export const RANKERS: Record<string, Ranker> = {
  Substring: substring,
  "MiniSearch, defaults": miniSearch,
  "Plain BM25": plainBm25,
  "mcp-facade": facadeRanker,
};

function documentsOf(sources: Catalog[]): Document[] {
  return sources.flatMap(({ server, tools }) =>
    tools.map((tool) => ({ id: `${server}__${tool.name}`, description: tool.description ?? "" })),
  );
}

function topIds(ranked: { id: string }[]): string[] {
  return ranked.slice(0, TOP).map(({ id }) => id);
}
