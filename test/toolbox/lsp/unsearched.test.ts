import { expect, test } from "vitest";
import { project, TSCONFIG } from "./project.ts";

test("references and renames name the files beyond the project that may use the symbol", async () => {
  const use = 'import { $add } from "../lib/a";\n$add();\n';
  const { ask } = await project({
    ".git/HEAD": "",
    "lib/tsconfig.json": JSON.stringify({ ...JSON.parse(TSCONFIG), exclude: ["*.test.ts"] }),
    "lib/a.ts": "export function $add() {}\nexport function own() {}\n",
    "lib/b.ts": use,
    "lib/unrelated.ts": "export const $add = 1;\n",
    "lib/a.test.ts": use,
    "lib/dist/a.js": use,
    "app/tsconfig.json": TSCONFIG,
    "app/main.ts": use,
    "app/other.ts": "export const $added = 1, owner = 2;\n",
  });
  const at = { file: "lib/a.ts", line: 1, character: 17 };
  const note = /"\$add" also occurs in 2 files outside the project that was searched: app.main.ts, lib.a.test.ts\.$/;
  expect(await ask("find_references", at)).toMatch(note);
  expect(await ask("rename", { ...at, newName: "sum" })).toMatch(note);
  expect(await ask("find_references", { ...at, line: 2 })).not.toContain("incomplete");
});

test("a check names the folders that it took for build output", async () => {
  const { ask } = await project({ "tsconfig.json": TSCONFIG, "src/a.ts": "", "src/build/b.ts": "let a: 1 = 2;" });
  expect(await ask("diagnostics_directory", { directory: "src" })).toMatch(/Left out as build output: src.build\.$/);
});
