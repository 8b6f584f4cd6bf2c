import { readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCompilation } from "../../../src/toolbox/lsp/tsc.ts";
import { INSTALLED, project, scratch, TSCONFIG } from "./project.ts";

const BROKEN = {
  "src/a.ts": 'export const a: number = "one";\n',
  "src/b.ts": "export const b: string = 2;\n",
  "src/fine.ts": "export const fine = 1;\n",
};
const HERE = { directory: "." };
const onPosix = test.skipIf(process.platform === "win32");

/** A PATH with Node and nothing else. */
function onlyNode() {
  const { dir } = scratch({});
  symlinkSync(process.execPath, join(dir, "node"));
  return { path: [dir] };
}

onPosix("the project's own tsc is found, writes nothing, and what it leaves out is named", async () => {
  const tsconfig = JSON.parse(TSCONFIG);
  tsconfig.compilerOptions.composite = true;
  const files = { ...BROKEN, "tsconfig.json": JSON.stringify({ ...tsconfig, include: ["src"] }) };
  const { ask, dir } = await project({ ...files, "loose.ts": "", "tool.rs": "" }, onlyNode());
  symlinkSync(dirname(INSTALLED), join(dir, "node_modules"));
  const before = readdirSync(dir);
  const report = await ask("diagnostics_directory", HERE);
  expect(report).toMatch(/^Partial check: 2 errors and 0 warnings in 3 checked files. Strategy: tsc./);
  expect(report).toContain("src/a.ts\n  1:14 error [TS2322]: Type 'string'");
  expect(report).toMatch(/Not checked:\nloose.ts: not included by tsconfig.json.*\ntool.rs: Rust needs rust-analyzer/);
  expect(readdirSync(dir)).toEqual(before);
});

test("cold servers find the errors, in TypeScript and Python, where tsc would read nothing", async () => {
  const { ask, fails } = await project({
    ...BROKEN,
    "tsconfig.json": '{"files": [], "references": [{"path": "tsconfig.app.json"}]}',
    "tsconfig.app.json": TSCONFIG,
    "tool.py": 'count: int = "many"\n',
    "dist/built.ts": BROKEN["src/a.ts"],
  });
  expect(await ask("diagnostics_directory", { directory: "src", strategy: "lsp" })).toMatch(/^2 errors.* 3 checked/);
  const report = await ask("diagnostics_directory", HERE);
  expect(report).toMatch(/^3 errors and 0 warnings in 4 checked files/);
  expect(report).toContain("tool.py\n  1:14-1:20 error");
  expect(await fails("diagnostics_directory", { ...HERE, strategy: "tsc" })).toMatch(/^Nothing was checked/);
});

onPosix("nothing passes unchecked", async () => {
  const { fails, write } = await project({ ...BROKEN, "notes/a.txt": "", "tsconfig.json": TSCONFIG }, onlyNode());
  const check = (args) => fails("diagnostics_directory", args);
  expect(await check({ directory: "absent" })).toBe("The directory absent does not exist");
  expect(await check({ directory: "src/a.ts" })).toBe("src/a.ts is not a directory");
  expect(await check({ directory: "notes" })).toContain("it has no source files");
  expect(await check({ directory: "src", strategy: "tsc" })).toContain("has no tsconfig.json");
  expect(await check({ ...HERE, strategy: "tsc" })).toContain("tsc is neither in the project nor on PATH");
  expect(await check(HERE)).toMatch(/^Nothing was checked.*typescript-language-server typescript@5/);
  write("node_modules/.bin/tsc", "#!/bin/sh\necho out of memory >&2\nexit 1\n", 0o755);
  expect(await check(HERE)).toBe("tsc exited with code 1, so nothing is checked:\nout of memory");
});

test("tsc's findings are read back whatever the file's name and the message hold", () => {
  const words = fc.stringMatching(/^[a-z][a-z0-9 (),:'é-]{0,20}[a-z]$/);
  const position = fc.integer({ min: 1, max: 9999 });
  fc.assert(
    fc.property(words, words, position, position, fc.constantFrom("\n", "\r\n"), (name, message, line, column, eol) => {
      const path = join(process.cwd(), `a ${name}.ts`);
      const output = [`a ${name}.ts(${line},${column}): error TS1: ${message}`, `  ${message}`, path, ""].join(eol);
      const { files, findings } = parseCompilation(output, process.cwd());
      expect([...files]).toEqual([path]);
      expect(findings.get(path)).toMatchObject([
        { message: `${message}\n${message}`, range: { start: { line: line - 1, character: column - 1 } } },
      ]);
    }),
  );
});
