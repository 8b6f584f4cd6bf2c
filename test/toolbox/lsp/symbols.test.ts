import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { extentOf } from "../../../src/toolbox/lsp/extent.ts";
import { sourceOf } from "../../../src/toolbox/lsp/source.ts";
import { textOf } from "../../support/host.ts";
import { project, TSCONFIG } from "./project.ts";

const ROUTER = `export interface Matcher {
  match(path: string): boolean;
}

export class Router implements Matcher {
  /** Whether it has the route. */
  match(path: string): boolean {
    return x(path);
  }

  spare() {}
}

export const x = (path: string) => path === "/";
export const one = 1, two = 2;
`;
const MAIN = 'import { Router } from "./router";\nexport function matchAll() {\n  return new Router().match("/");\n}\n';
const FILES = { "tsconfig.json": TSCONFIG, "router.ts": ROUTER, "main.ts": MAIN };

test("symbols are found by name, and every position that is printed finds the same symbol", async () => {
  const { ask, data, fails, places, host } = await project(FILES);
  const names = async (tool, args) => (await data(tool, args)).symbols.map(({ name }) => name);
  expect(await names("find_symbol", { symbol: "match", kind: "method" })).toEqual(["Matcher.match", "Router.match"]);
  expect((await names("find_symbol", { symbol: "match" })).slice(2).sort()).toEqual(["Matcher", "matchAll"]);
  expect(await ask("find_symbol", { symbol: "x", body: true })).toContain(
    '\nexport const x = (path: string) => path === "/";',
  );
  expect(await fails("hover", { symbol: "match" })).toMatch(
    /2 definitions.*Matcher.match router.ts:2:3\n.*router.ts:7:3/s,
  );
  expect(await fails("hover", { symbol: "Router", file: "main.ts" })).toContain("occurs there on line 1, 3");
  expect(await ask("hover", { symbol: "path", file: "router.ts", line: 8 })).toContain("(parameter) path");
  expect(await places("implementations", { symbol: "Matcher.match" })).toEqual(["router.ts:7:2"]);
  expect(await ask("calls", { symbol: "Router.match" })).toContain(
    'main.ts\n  3:23 in matchAll: return new Router().match("/");',
  );
  expect(await places("calls", { symbol: "Router.match", direction: "callees" })).toEqual(["router.ts:14:13"]);

  const file = "router.ts";
  expect(await names("document_symbols", { file, depth: 1, kinds: ["class", "method"] })).toEqual(["Router"]);
  const printed = [...(await ask("document_symbols", { file })).matchAll(/(\w+) (\d+):(\d+)/g)];
  expect(printed).toHaveLength(8);
  for (const [, name, line, column] of printed) {
    for (const character of [+column, column - 1]) {
      expect(await ask("prepare_rename", { file, line: +line, character })).toContain(`"${name}"`);
    }
  }
  const call = { tool: "t__lsp_find_references", args: { symbol: "Router" }, select: "files[].file" };
  expect(JSON.parse(textOf(await host.tool("call", call)))).toEqual(["main.ts", "router.ts"]);
});

test("a definition is replaced, given neighbours and deleted, and only new problems are reported", async () => {
  const { ask, fails, read } = await project({ ...FILES, "main.ts": `${MAIN}export const old: string = 1;\n` });
  const edit = (symbol, action, text) => ask("edit_symbol", { symbol, action, text });
  expect(await edit("x", "replace", "export const x = (path: string) => !path;")).toContain("No new errors");
  await edit("Router.match", "insert_before", "first() {\n  return 1;\n}");
  await edit("Router.match", "insert_after", "  last() {}");
  expect(read("router.ts")).toContain("{\n  first() {\n    return 1;\n  }\n\n  /** Whether");
  expect(read("router.ts")).toContain("  }\n\n  last() {}\n\n  spare");
  for (const name of ["first", "last"]) await edit(name, "delete");
  expect(read("router.ts")).toBe(ROUTER.replace('path === "/"', "!path"));

  expect(await fails("edit_symbol", { symbol: "x", action: "delete" })).toContain("may refer to it: router.ts:8");
  expect(await fails("edit_symbol", { symbol: "two", action: "delete" })).toContain("shares its line");
  const broken = await edit("Router.match", "replace", "match(): boolean {\n  return true;\n}");
  expect(broken).toMatch(/1 new problem in 2 checked files:\nmain.ts\n {2}3:29.*Expected 0 arguments/);
  expect(read("router.ts")).toContain("route. */\n  match(): boolean {\n    return true;\n  }\n");
});

test("a preview is written once, and not at all if the project has moved on", async () => {
  const { data, ask, fails, read, write, remove, dir } = await project(FILES);
  const { id } = await data("rename", { symbol: "Router", newName: "Routes" });
  write("router.ts", `${ROUTER}\n`);
  expect(await fails("apply", { id })).toContain("router.ts: it has changed since");
  write("router.ts", ROUTER);
  chmodSync(join(dir, "router.ts"), 0o444);
  expect(await fails("apply", { id })).toContain("router.ts: it is read-only");
  chmodSync(join(dir, "router.ts"), 0o644);
  write("late.ts", MAIN);
  expect(await fails("apply", { id })).toContain('"Router" has come into late.ts');
  expect(read("main.ts")).toBe(MAIN);
  remove("late.ts");
  expect(await ask("apply", { id })).toMatch(/^Wrote 2 files: main.ts, router.ts/);
  expect(await fails("apply", { id })).toContain(`There is no edit ${id}`);
});

test("an installed package is never renamed", async () => {
  const { fails } = await project({
    "tsconfig.json": TSCONFIG,
    "node_modules/lib/index.d.ts": "export function go(): void;\n",
    "a.ts": 'import { go } from "lib";\ngo();\n',
  });
  const args = { file: "a.ts", line: 2, symbol: "go", newName: "run" };
  expect(await fails("rename", args)).toContain("not one of the project's own files");
});

test("a C++ definition includes its template head and attributes, which clangd leaves out", () => {
  const lines = ["[[a]] int x;", "// Doc.", "template <class T,", "  class U>", "[[nodiscard]]", "T f() {}"];
  const range = { start: { line: 5, character: 0 }, end: { line: 5, character: 8 } };
  const source = sourceOf("/a.cpp", Buffer.from(lines.join("\n")));
  expect(extentOf(source, { range, kind: "Function", label: "f" })).toMatchObject({
    start: { line: 2 },
    commentLine: 1,
  });
});
