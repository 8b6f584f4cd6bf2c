import fc from "fast-check";
import { expect, test } from "vitest";
import { NameTable, namingsOf, prefixesOf } from "../../src/gateway/names.ts";

const RESERVED = ["discover", "describe", "call"];
const tableOf = (server, names, { others = [], prefixed = true } = {}) =>
  new NameTable(
    namingsOf([server, ...others], prefixed, RESERVED)[0],
    names.map((name) => ({ name })),
  );
const listed = (...args) => tableOf(...args).entries.map((entry) => entry.listedName);

const name = fc
  .array(fc.constantFrom("a", "A", "b", "_", "__", ".", "/", " ", "é", "call", "x".repeat(25)), {
    minLength: 1,
    maxLength: 4,
  })
  .map((parts) => parts.join(""));

test("every tool has a distinct, safe listed name, and both of its names lead back to it", () => {
  const servers = fc.uniqueArray(name, { minLength: 1, maxLength: 4, selector: (server) => server.toLowerCase() });
  fc.assert(
    fc.property(servers, fc.uniqueArray(name, { maxLength: 12 }), fc.boolean(), (allServers, tools, prefixed) => {
      const names = namingsOf(prefixed ? allServers : allServers.slice(0, 1), prefixed, RESERVED).flatMap((naming) => {
        const table = new NameTable(
          naming,
          tools.map((tool) => ({ name: tool })),
        );
        for (const entry of table.entries) {
          expect(entry.listedName).toMatch(/^[a-z0-9_-]{1,46}$/);
          expect(RESERVED).not.toContain(entry.listedName);
          expect(table.find(entry.listedName)).toEqual([entry]);
          expect(table.find(entry.name)).toEqual([entry]);
          if (prefixed)
            expect(prefixesOf(naming).some((prefix) => entry.listedName.startsWith(`${prefix}__`))).toBe(true);
        }
        return table.entries.map((entry) => entry.listedName);
      });
      expect(new Set(names).size).toBe(names.length);
    }),
    { numRuns: 3000 },
  );
});

test("ordinary names are only prefixed and lower-cased", () => {
  expect(listed("GitHub", ["createIssue", "im.v1.send", "x__y"])).toEqual([
    "github__createissue",
    "github__im_v1_send",
    "github__x__y",
  ]);
  expect(listed("acme", ["addWorklog", "call"], { prefixed: false })).toEqual(["addworklog", "acme__call"]);
});

test("a shortened name doesn't depend on the other tools", () => {
  const long = "t".repeat(60);
  expect(listed("s", [`${long}1`, `${long}2`])[1]).toBe(listed("s", [`${long}2`])[0]);
});

test("of tools that differ only in case, the exact spelling wins and any other is ambiguous", () => {
  const table = tableOf("s", ["getItem", "GetItem"]);
  expect(table.find("S__GetItem").map((entry) => entry.item.name)).toEqual(["GetItem"]);
  expect(table.find("s__getitem")).toHaveLength(2);
});
