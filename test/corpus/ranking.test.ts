import { describe, expect, test } from "vitest";
import { measure } from "../../bench/ranking/measure.ts";
import { facadeRanker } from "../../bench/ranking/rankers.ts";
import { hasOutsideSets, loadOutsideSets } from "../../bench/ranking/sets.ts";
import { search } from "../../src/meta/search/search.ts";

describe.skipIf(!hasOutsideSets)("ranking on real catalogs", () => {
  const sets = hasOutsideSets ? loadOutsideSets() : [];
  const named = (name) => sets.find((set) => set.name === name);

  // A point or so under the figures in docs/search.md; on mcpproxy one query is two points.
  test.each([
    ["catalogs", 80, 94],
    ["azure", 87, 98],
    ["livemcpbench", 43, 62],
    ["mcpproxy", 70, 95],
    ["metatool", 53, 74],
  ])("%s keeps hit@1 at %d and hit@5 at %d", (name, least1, least5) => {
    const { hit1, hit5 } = measure(facadeRanker, named(name));
    expect(hit1).toBeGreaterThanOrEqual(least1);
    expect(hit5).toBeGreaterThanOrEqual(least5);
  });

  test("every tool comes first for its own full name", () => {
    const { sources } = named("catalogs");
    const beaten = sources.flatMap(({ server, tools }) =>
      tools.filter((tool) => search(sources, `${server}__${tool.name}`)[0]?.tool !== tool).map((tool) => tool.name),
    );
    expect(beaten).toEqual([]);
  });

  test.each(["zzqxv", "asdfghjkl", "xyzzy plugh", "flibbertigibbet"])("%s matches nothing", (query) => {
    expect(search(named("catalogs").sources, query)).toEqual([]);
  });
});
