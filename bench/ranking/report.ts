import { pathToFileURL } from "node:url";
import { targets } from "../report/report.ts";
import { coldSearchMs } from "./cold.ts";
import { type Measurement, measure } from "./measure.ts";
import { facadeRanker, RANKERS } from "./rankers.ts";
import { hasOutsideSets, loadOutsideSets, type RankingSet, sampleSet } from "./sets.ts";

const LARGE = 20_000;

/** Hit rates and times beside three baselines, as Markdown. */
export function rankingReport(): string {
  const sets = hasOutsideSets ? loadOutsideSets() : [sampleSet];
  const timed = sets[0] as RankingSet;
  const rows = Object.entries(RANKERS).map(([name, ranker]) => {
    const results = sets.map((set) => measure(ranker, set));
    const { indexMs, queryMs } = results[0] as Measurement;
    return [name, ...results.map(hits), `${indexMs.toFixed(0)} ms`, `${queryMs.toFixed(2)} ms`];
  });
  const header = ["Ranker", ...sets.map((set) => set.name), "Index", "Query"];
  const rule = header.map((_, column) => (column === 0 ? "---" : "--:"));
  const large = enlarged(timed);
  const { indexMs, queryMs } = measure(facadeRanker, large);
  return [
    ...[header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`),
    "",
    "The ranking was tuned on these sets: [Search](search.md#figures) has the figures for new servers.",
    `Cells are hit@1 / hit@5 in percent. Times are for the ${toolCount(timed)} tools of \`${timed.name}\`, and Query is the median.`,
    `In a new process, loading the search, indexing and the first answer take ${coldSearchMs(timed.sources).toFixed(0)} ms.`,
    `With ${toolCount(large)} tools, indexing takes ${indexMs.toFixed(0)} ms.`,
    "",
    targets([[`A query among ${toolCount(large).toLocaleString("en")} tools, ms`, queryMs, "at most", 4.3]]),
  ].join("\n");
}

function hits({ hit1, hit5 }: Measurement): string {
  return `${hit1.toFixed(0)} / ${hit5.toFixed(0)}`;
}

function toolCount({ sources }: RankingSet): number {
  return sources.reduce((sum, { tools }) => sum + tools.length, 0);
}

/** The same servers over again under other names. */
function enlarged(set: RankingSet): RankingSet {
  const copies = Array.from({ length: Math.ceil(LARGE / toolCount(set)) }, (_, copy) =>
    set.sources.map((source) => ({ ...source, server: `${source.server}-${copy}` })),
  );
  return { ...set, sources: copies.flat() };
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) console.log(rankingReport());
