import { describe, expect, test } from "vitest";
import { measure } from "../../bench/ranking/measure.ts";
import { facadeRanker } from "../../bench/ranking/rankers.ts";
import { searcherOf } from "../../bench/ranking/searcher.ts";
import { hasOutsideSets, loadOutsideSets } from "../../bench/ranking/sets.ts";

describe.skipIf(!hasOutsideSets)("ranking on real catalogs", () => {
  const sets = hasOutsideSets ? loadOutsideSets() : [];
  const named = (name) => sets.find((set) => set.name === name);

  // A point or so under the figures in docs/search.md; on mcpproxy one query is two points.
  test.each([
    ["catalogs", 79, 93],
    ["azure", 88, 98],
    ["livemcpbench", 45, 63],
    ["mcpproxy", 72, 95],
    ["metatool", 55, 75],
  ])("%s keeps hit@1 at %d and hit@5 at %d", (name, least1, least5) => {
    const { hit1, hit5 } = measure(facadeRanker, named(name));
    expect(hit1).toBeGreaterThanOrEqual(least1);
    expect(hit5).toBeGreaterThanOrEqual(least5);
  });

  test("every tool comes first for its own full name", () => {
    const { sources } = named("catalogs");
    const find = searcherOf(sources);
    const beaten = sources.flatMap(({ server, tools }) =>
      tools.filter((tool) => find(`${server}__${tool.name}`, 1)[0]?.tool !== tool).map((tool) => tool.name),
    );
    expect(beaten).toEqual([]);
  });

  test.each(["zzqxv", "asdfghjkl", "xyzzy plugh", "flibbertigibbet"])("%s matches nothing", (query) => {
    expect(searcherOf(named("catalogs").sources)(query)).toEqual([]);
  });
});
