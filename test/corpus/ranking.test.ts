import { describe, expect, test } from "vitest";
import { measure } from "../../bench/ranking/measure.ts";
import { facadeRanker } from "../../bench/ranking/rankers.ts";
import { searcherOf } from "../../bench/ranking/searcher.ts";
import { hasOutsideSets, loadOutsideSets } from "../../bench/ranking/sets.ts";

describe.skipIf(!hasOutsideSets)("ranking on real catalogs", () => {
  const sets = hasOutsideSets ? loadOutsideSets() : [];
  const named = (name) => sets.find((set) => set.name === name);

  // A point or two under today's figures. A gate is a target for tuning, so the held-out queries stay out of it.
  test.each([
    ["catalogs", 88, 96],
    ["azure", 86, 97],
    ["livemcpbench", 40, 59],
    ["metatool", 56, 79],
  ])("%s keeps hit@1 at %d and hit@5 at %d", (name, least1, least5) => {
    const set = named(name);
    const { hit1, hit5 } = measure(facadeRanker, {
      ...set,
      queries: set.queries.filter(({ split }) => split === "dev"),
    });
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
