import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, TSCONFIG } from "./project.ts";

const filesIn = ({ notCovered }) => notCovered?.files ?? [];

test("a rename at a call reaches other projects and re-exports, and names every other file that holds the word", async () => {
  const use = 'import { $add } from "../lib/index";\n$add();\n';
  const { data, apply, places, read, ask } = await project({
    ".git/HEAD": "",
    ".gitignore": "dist\n",
    "lib/tsconfig.json": JSON.stringify({ ...JSON.parse(TSCONFIG), exclude: ["*.test.ts"] }),
    "lib/a.ts": "export function $add() {}\nexport function own() {\n  const owner = 1;\n}\n",
    "lib/index.ts": 'export { $add } from "./a";\n',
    "lib/b.ts": use,
    "lib/unrelated.ts": "export const $add = 1;\n",
    "lib/a.test.ts": use,
    "lib/dist/a.js": use,
    "app/tsconfig.json": TSCONFIG,
    "app/main.ts": use,
    "app/View.svelte": use,
    "app/other.ts": "export const $added = 1, owner = 2;\n",
    ".config/setup.ts": use,
    ".trees/branch/.git": "gitdir: elsewhere",
    ".trees/branch/b.ts": use,
    "branch/.git": "gitdir: ../.git/worktrees/branch\n",
    "branch/b.ts": use,
  });
  const at = { file: "lib/b.ts", line: 2, character: 0 };
  const cold = await places("find_references", at);
  for (const file of ["app/main.ts", "lib/a.test.ts", ".config/setup.ts"]) await ask("diagnostics", { file });
  expect(await places("find_references", at)).toEqual(cold);
  expect(cold).toContain("app/main.ts:2:0");
  expect(filesIn(await data("find_references", { symbol: "own" }))).toEqual([]);

  expect(filesIn(await data("find_references", { symbol: "own.owner" }))).toEqual([]);

  const renamed = await apply("rename", { ...at, newName: "sum" });
  expect(filesIn(renamed)).toEqual(["app/View.svelte:1,2", "lib/unrelated.ts:1"]);
  expect(renamed.newProblems).toEqual([]);
  expect(read("lib/index.ts")).toBe('export { sum } from "./a";\n');
  for (const file of ["lib/b.ts", "lib/a.test.ts", "app/main.ts", ".config/setup.ts"]) {
    expect(read(file)).toBe(use.replaceAll("$add", "sum"));
  }
});

test("a Python rename reaches the files that pyright's settings leave out, and names what it cannot tell", async () => {
  const { apply, read, places, fails } = await project({
    "pyproject.toml": '[tool.pyright]\ninclude = ["src"]\n',
    "src/shapes.py": "def scale(n):\n    return n\n\nclass Shape:\n    def area(self): ...\n",
    "tests/test_shapes.py": "from shapes import scale, Shape\nscale(1)\nclass Disc(Shape):\n    def area(self): ...\n",
    "src/bag.py": "class Bag(dict[str, int]):\n    def keys(self): ...\n",
    "tests/inner.py": "import shapes\ndef f():\n    class Dot(shapes.Shape):\n        def area(self): super().area()\n",
    "tests/loose.py": "def f(thing):\n    thing.scale()\n",
  });
  expect(await places("implementations", { symbol: "Shape.area" })).toEqual([
    "tests/inner.py:4:12",
    "tests/test_shapes.py:4:8",
  ]);
  for (const newName of ["not valid", "1st", "a.b", "class"]) {
    expect(await fails("rename", { symbol: "scale", newName })).toContain("is not a valid name in Python");
  }
  expect(filesIn(await apply("rename", { symbol: "scale", newName: "grow" }))).toEqual(["tests/loose.py:2"]);
  expect(read("tests/test_shapes.py")).toContain("import grow, Shape\ngrow(1)");
  expect(filesIn(await apply("rename", { symbol: "Disc.area", newName: "size" }))).toEqual([]);
  for (const file of ["src/shapes.py", "tests/test_shapes.py", "tests/inner.py"])
    expect(read(file)).toContain("def size(self)");
  expect(await fails("rename", { symbol: "Bag.keys", newName: "names" })).toMatch(
    /overrides dict.keys .* must keep its name/,
  );
});

test("a check names the folders that it took for build output", async () => {
  const { ask } = await project({ "tsconfig.json": TSCONFIG, "src/a.ts": "", "src/build/b.ts": "let a: 1 = 2;" });
  expect(await ask("diagnostics_directory", { directory: "src" })).toMatch(/Left out as build output: src.build\.$/);
});

test.each([
  ["outside Git", {}],
  ["from a submodule", { ".git/HEAD": "", ".gitmodules": "path = lib\n", "lib/.git": "gitdir: ../.git/modules/lib" }],
])("the whole project is searched for the word %s", async (_where, files) => {
  const { data } = await project({ ...files, "lib/pyproject.toml": "", "lib/a.py": "def go(): ...\n", "run.sh": "go" });
  expect(filesIn(await data("find_references", { file: "lib/a.py", symbol: "go" }))).toEqual(["run.sh:1"]);
});

test("answers name the folders, workspaces and types that they did not look at", async () => {
  const { ask, dir } = await project({
    ".git/HEAD": "",
    ".gitignore": "made\nlogs\n",
    "tsconfig.json": JSON.stringify({ ...JSON.parse(TSCONFIG), include: ["a.ts"] }),
    "a.ts": "export function shared() {}\n",
    "made/deep/b.ts": "",
    "logs/run.log": "",
    ".storybook/c.ts": "",
    "other/package.json": "{}",
    "other/d.js": 'require("../a").shared();\n',
    "../beside/e.ts": "",
  });
  symlinkSync(join(dir, "../beside"), join(dir, "linked"), "junction");
  expect(await ask("find_references", { symbol: "shared", file: "a.ts" })).toMatch(/loaded them: linked, made\.$/);
  const edit = { symbol: "shared", file: "a.ts", action: "replace", text: "export function shared(_a: 1) {}" };
  expect(await ask("edit_symbol", edit)).toMatch(/Not checked:\nother.d\.js: .* another workspace/);
  const report = await ask("diagnostics_directory", { directory: ".", strategy: "lsp" });
  expect(report).toContain("Left out as hidden or linked: .storybook, linked.");
  expect(report).toContain("only with checkJs");
});
