import fc from "fast-check";
import { expect, test } from "vitest";
import { validCatalog } from "../../src/cache/validity.ts";

const setting = fc.record({
  project: fc.constantFrom("/a", "/b", "/c", "/d"),
  offered: fc.subarray(["elicitation", "roots", "sampling"]),
  tenant: fc.constantFrom("x", "y", "z"),
});
const askerOf = ({ project, offered, tenant }) => ({
  key: "key",
  place: { folders: [project], projects: [project] },
  offered,
  variables: { TENANT: tenant },
});
const catalogOf = (each, digest) => ({
  ...askerOf(each),
  fetchedAt: Date.now(),
  namingFolders: [],
  digests: { tools: digest },
});

test.each([
  ["its project", ({ project }) => project],
  ["a variable", ({ tenant }) => tenant],
  ["one capability", ({ offered }) => `${offered.includes("sampling")}`],
  ["all of them", (each) => JSON.stringify(each)],
])("a server whose tools follow %s is never given another's", (_, digestOf) => {
  fc.assert(
    fc.property(fc.array(setting, { maxLength: 12 }), setting, (stored, wanted) => {
      const catalogs = stored.map((each) => catalogOf(each, digestOf(each)));
      const found = validCatalog(catalogs, askerOf(wanted), "tools");
      expect(found?.digests.tools ?? digestOf(wanted)).toBe(digestOf(wanted));
    }),
    { numRuns: 2000 },
  );
});

test("what has been fetched in a setting serves there, whatever else is stored", () => {
  fc.assert(
    fc.property(fc.array(setting), setting, (others, wanted) => {
      const catalogs = [catalogOf(wanted, "own"), ...others.map((each, index) => catalogOf(each, `${index}`))];
      expect(validCatalog(catalogs, askerOf(wanted), "tools")).toBe(catalogs[0]);
    }),
  );
});
