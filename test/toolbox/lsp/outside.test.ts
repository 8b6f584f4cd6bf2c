import { execFileSync } from "node:child_process";
import fs, { mkdirSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { LANGUAGES } from "../../../src/toolbox/lsp/languages.ts";
import { NAMED_IN } from "../../../src/toolbox/lsp/named-paths.ts";
import { OutsideFiles } from "../../../src/toolbox/lsp/outside.ts";
import { FileTree } from "../../../src/toolbox/lsp/tree.ts";
import { INSTALLED, needing, project, scratch, TSCONFIG } from "./project.ts";

const REPOSITORY = { ".git/HEAD": "", ".gitignore": ".*/\nnode_modules\n" };
const tsconfig = (more) => JSON.stringify({ ...JSON.parse(TSCONFIG), ...more });
const declared = (type) => `export declare const value: ${type};\n`;

function link(target, dir, name) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  symlinkSync(target, join(dir, name), "junction");
}

test("TypeScript follows installed, generated and linked packages", async () => {
  const uses = ["lib", "client", "@scope/late", "linked"];
  const { ask, write, dir } = await project({
    ...REPOSITORY,
    "tsconfig.json": TSCONFIG,
    "main.ts": uses.map((name, n) => `import { value as v${n} } from "${name}";\n`).join(""),
    "node_modules/lib/index.d.ts": declared("1"),
    "node_modules/client/index.d.ts": 'export * from ".generated/client";\n',
    "node_modules/.generated/client/index.d.ts": declared("2"),
    "node_modules/@scope/other/index.d.ts": "",
  });
  const linked = scratch({ "package.json": '{"types": "out/types/index.d.ts"}', "out/.keep": "" });
  link(linked.dir, dir, "node_modules/linked");
  const hover = (n) => ask("hover", { file: "main.ts", line: n + 1, character: 18 });
  expect(await hover(0)).toContain("v0: 1");
  write("node_modules/lib/index.d.ts", declared("3"));
  expect(await hover(0)).toContain("v0: 3");
  write("node_modules/.generated/client/index.d.ts", declared("4"));
  expect(await hover(1)).toContain("v1: 4");
  write("node_modules/@scope/late/index.d.ts", declared("5"));
  expect(await hover(2)).toContain("v2: 5");
  for (const type of ["6", "7"]) {
    linked.write("out/types/index.d.ts", declared(type));
    expect(await hover(3)).toContain(`v3: ${type}`);
  }
});

test("TypeScript follows hidden folders that Git ignores, and files outside the repository", async () => {
  const { ask, write, remove } = await project({
    ...REPOSITORY,
    "tsconfig.json": tsconfig({ extends: "./.kit/tsconfig.json", include: ["*.ts", ".site/types/**/*.ts"] }),
    ".kit/tsconfig.json": "{}",
    ".site/cache/chunk.js": "",
    "main.ts": 'import { value } from "./relay";\nexport const all = [route, value];\nconst unused = 1;\n',
    "relay.ts": 'export * from "../beside/made";\n',
  });
  const check = () => ask("diagnostics", { file: "main.ts", severity: "error" });
  const hover = () => ask("hover", { file: "main.ts", line: 2, character: 13 });
  expect(await check()).toMatch(/^2 error/);
  write("../beside/made.ts", declared("1"));
  expect(await check()).toMatch(/^1 error/);
  write(".site/types/app/route.ts", "declare const route: 2;\n");
  expect(await hover()).toMatch(/\((1 \| 2|2 \| 1)\)\[\]/);
  write("../beside/made.ts", declared("2"));
  expect(await hover()).toContain(": 2[]");
  remove(".site");
  write(".site/types/app/route.ts", "declare const route: 3;\n");
  expect(await hover()).toMatch(/\((2 \| 3|3 \| 2)\)\[\]/);
  write(".kit/tsconfig.json", '{"compilerOptions": {"noUnusedLocals": true}}');
  expect(await check()).toContain("'unused' is declared");
});

needing("python3")("Python follows an environment elsewhere, an editable install and a linked folder", async () => {
  const elsewhere = scratch({ "editable/tool.py": "value = int()\n", "common/shared.py": "value = int()\n" });
  const environment = join(elsewhere.dir, "environment");
  execFileSync("python3", ["-m", "venv", "--without-pip", environment]);
  const programs = join(environment, process.platform === "win32" ? "Scripts" : "bin");
  const where = "import site; print(site.getsitepackages()[-1].split('environment')[-1], end='')";
  const packages = `environment${execFileSync(join(programs, "python"), ["-c", where])}`;
  elsewhere.write(`${packages}/tool.pth`, `${join(elsewhere.dir, "editable")}\n`);
  const uses = ["library.core", "tool", "common.shared"];
  const main = uses.map((name, n) => `from ${name} import value as v${n}\nv${n}\n`).join("");
  const { ask, dir } = await project(
    { ...REPOSITORY, "main.py": main },
    { path: [programs, INSTALLED, process.env.PATH] },
  );
  const hover = (n) => ask("hover", { file: "main.py", line: 2 * n + 2, character: 0 });
  expect(await hover(1)).toContain("int");
  elsewhere.write("editable/tool.py", "value = str()\n");
  expect(await hover(1)).toContain("str");
  for (const [text, type] of [
    ["int()", "int"],
    ["str()", "str"],
  ]) {
    elsewhere.write(`${packages}/library/core.py`, `value = ${text}\n`);
    expect(await hover(0)).toContain(type);
  }
  link(join(elsewhere.dir, "common"), dir, "common");
  expect(await hover(2)).toContain("int");
  elsewhere.write("common/shared.py", "value = str()\n");
  expect(await hover(2)).toContain("str");
});

needing("gopls", "go")("gopls follows the target of a replace", async () => {
  const { ask, write } = await project(
    {
      ...REPOSITORY,
      "go.mod": "module a.test/a\n\ngo 1.21\n\nrequire a.test/b v0.0.0\n\nreplace a.test/b => ../b // beside it\n",
      "a.go": 'package a\n\nimport "a.test/b/inner"\n\nvar Copy = inner.Value\n',
      "../b/go.mod": "module a.test/b\n\ngo 1.21\n",
      "../b/inner/b.go": "package inner\n\nvar Value int\n",
    },
    { env: { GOPROXY: "off", CGO_ENABLED: "0" } },
  );
  const hover = () => ask("hover", { file: "a.go", line: 5, character: 4 });
  expect(await hover()).toContain("Copy int");
  write("../b/inner/b.go", "package inner\n\nvar Value string\n");
  expect(await hover()).toContain("Copy string");
});

needing("clangd")("clangd follows headers outside the repository", async () => {
  const { ask, write } = await project({
    ...REPOSITORY,
    "compile_flags.txt": "-I../sdk\n",
    "a.c": '#include <deep/one.h>\n#include "own.h"\n_Static_assert(ONE + TWO == 3, "sum");\n',
    "own.h": '#include "../beside/two.h"\n',
    "../sdk/deep/one.h": "#define ONE 1\n",
    "../beside/two.h": "#define TWO 2\n",
  });
  const check = () => ask("diagnostics", { file: "a.c", severity: "error" });
  expect(await check()).toMatch(/^No error/);
  write("../sdk/deep/one.h", "#define ONE 2\n");
  expect(await check()).toMatch(/^1 error/);
  write("../beside/two.h", "#define TWO 1\n");
  expect(await check()).toMatch(/^No error/);
});

test("the folder of a shared tsconfig is followed only if imports start there", () => {
  const { dir } = scratch({});
  const followed = (compilerOptions) =>
    NAMED_IN.typescript(JSON.stringify({ compilerOptions }), join(dir, "a.json")).flat;
  expect([followed({ strict: true }), followed({ baseUrl: "." })]).toEqual([[], [dir]]);
});

test("a change that alters nothing for the server is passed over, also where folders cannot be watched", async () => {
  const [{ dir }, other] = [scratch({}), scratch({ "deep/a.py": "1", "deep/run.log": "" })];
  const tree = new FileTree(dir, true, () => false);
  const python = LANGUAGES.find(({ id }) => id === "python");
  const stopper = new AbortController();
  const [watched, polled] = [0, 1].map(() => new OutsideFiles(tree, python, stopper.signal));
  onTestFinished(() => stopper.abort());
  await watched.follow(other.dir, true);
  const network = vi.spyOn(fs, "statfsSync").mockReturnValue({ type: 0x6969 });
  syncBuiltinESMExports();
  await polled.follow(other.dir, true).finally(() => {
    network.mockRestore();
    syncBuiltinESMExports();
  });
  const changes = () => Promise.all([watched, polled].map(async (each) => [await each.takeEdits(), each.isStale]));
  const both = (...change) => [change, change];
  other.write("deep/run.log", "more");
  other.write("deep/__pycache__/a.pyc", "");
  expect(await changes()).toEqual(both([], false));
  other.write("deep/a.py", "22");
  expect(await changes()).toEqual(both([join(other.dir, "deep", "a.py")], false));
  other.write("deep/b.py", "");
  expect(await changes()).toEqual(both([], true));
});
