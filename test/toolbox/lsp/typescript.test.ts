import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skipOnWindows } from "../../support/platform.ts";
import { isRunning } from "../../support/sandbox.ts";
import { project, TSCONFIG } from "./project.ts";

const MATH = "export function add(a: number, b: number): number {\n  return a + b;\n}\n";
const FILES = {
  "tsconfig.json": TSCONFIG,
  "math.ts": MATH,
  "main.ts": 'import { add } from "./math";\nexport const sum: number = add(1, 2);\n',
  "marked.ts": '\ufeffimport { add } from "./math";\r\nexport const 합 = ["😀", add(3, 4)];\r\n',
};
const USE = { file: "main.ts", line: 2, character: 27 };

test("a cold server's first answers are whole, and a BOM and CRLF move no position", async () => {
  const { ask, fails, places, dir } = await project(FILES);
  const [references, hover, definition] = await Promise.all([
    places("find_references", USE),
    ask("hover", USE),
    ask("goto_definition", USE),
  ]);
  expect(references).toEqual(["main.ts:1:9", "main.ts:2:27", "marked.ts:1:9", "marked.ts:2:24", "math.ts:1:16"]);
  expect(hover).toContain("add(a: number, b: number): number");
  expect(definition).toBe("1 definition:\nmath.ts\n  1:17: export function add(a: number, b: number): number {");

  const declaration = { file: "math.ts", line: 1, character: 16 };
  expect(await ask("find_references", { ...declaration, includeDeclaration: false })).toMatch(/^4 references/);
  expect(await ask("prepare_rename", { file: "marked.ts", line: 1, character: 9 })).toContain('"add" at 1:10-1:13');
  expect(await ask("prepare_rename", { file: "math.ts", line: 3, character: 1 })).toMatch(/cannot be renamed/);
  const rename = await ask("rename", { ...declaration, newName: "plus" });
  expect(rename).toMatch(/^edit_\w+: 3 files to change, not applied/);
  expect(rename).toContain('+import { plus } from "./math";\n+export const 합 = ["😀", plus(3, 4)];\n');
  expect(readFileSync(join(dir, "math.ts"), "utf8")).toBe(MATH);
  expect(await ask("workspace_symbols", { query: "sum", file: "math.ts" })).toMatch(
    /^1 symbol:\n\w+: sum main.ts:2:14/,
  );
  expect(await ask("hover", { file: "math.ts", line: 4, character: 0 })).toBe("Nothing is known of this position.");
  expect(await fails("hover", { ...USE, line: 9 })).toBe("Line 9 is past the end of main.ts, whose last line is 2");
});

test("answers follow the disk, opened or not, as files change, come and go", async () => {
  const { ask, write, remove } = await project(FILES);
  const check = () => ask("diagnostics", { file: "main.ts" });
  expect(await check()).toMatch(/^No diagnostics in main.ts/);

  write("math.ts", "export function add(a: number, b: number): string {\n  return '' + a + b;\n}\n");
  expect(await check()).toContain("2:14-2:17 error [typescript 2322]");
  expect(await ask("hover", USE)).toContain("b: number): string");
  expect(await ask("diagnostics", { file: "main.ts", severity: "warning" })).toMatch(/^No warning.*1 of other levels/);

  write("main.ts", FILES["main.ts"].replace("number", "string"));
  expect(await check()).toMatch(/^No diagnostics/);

  remove("math.ts");
  expect(await check()).toContain("Cannot find module './math'");
  write("math/index.ts", MATH);
  expect(await check()).toContain("Type 'number' is not assignable to type 'string'");

  write("deep/er/new.ts", 'import { add } from "../../math";\nadd(5, 6);\n');
  expect(await ask("find_references", USE)).toContain(`${join("deep/er/new.ts")}\n  1:10`);
  expect(await ask("document_symbols", { file: "deep/er/new.ts" })).toBeTruthy();
  remove("deep");
  expect(await ask("find_references", USE)).not.toContain("new.ts");

  write("data.json", '{"n": 1}');
  write("main.ts", 'import data from "./data.json";\nexport const f = (x) => x + data.n;\n');
  expect(await check()).toMatch(/^1 diagnostic.*\nmain.ts\n.*error \[typescript 7006\]/);
  write("data.json", '{"m": 1}');
  expect(await check()).toContain("Property 'n' does not exist");
  write("tsconfig.json", TSCONFIG.replace("true", "false"));
  expect(await check()).not.toContain("7006");
});

test("a missing import gets its quick fix, and a refactoring its edits, with no file touched", async () => {
  const { ask, fails, dir } = await project({
    ...FILES,
    "lacking.ts": "export const total = add(1, 2);\nexport class Shape {\n  area() {}\n}\n",
  });
  const before = readdirSync(dir);
  const name = { file: "lacking.ts", startLine: 1, startChar: 21, endLine: 1, endChar: 24 };
  expect(await ask("code_actions", name)).toContain('1. Add import from "./math" [quickfix]');
  expect(await ask("code_action_resolve", { ...name, actionIndex: 1 })).toContain("+import { add } from");
  expect(await fails("code_action_resolve", { ...name, actionIndex: 99 })).toContain("There is no action 99");

  const shape = { file: "lacking.ts", startLine: 2, startCharacter: 0, endLine: 4, endCharacter: 1 };
  const actionIndex = Number(/(\d+)\. Move to a new file/.exec(await ask("code_actions", shape))[1]);
  const moved = await ask("code_action_resolve", { ...shape, actionIndex });
  expect(moved).toContain("Shape.ts (new)\n@@ 1\n+export class Shape");
  expect(readdirSync(dir)).toEqual(before);
  expect(await ask("document_symbols", { file: "lacking.ts" })).toMatch(
    /total.*\nClass: Shape 2:14 to line 4\n {2}Method: area 3:3$/,
  );
  await ask("apply", { id: /edit_\w+/.exec(moved)[0] });
  expect(readFileSync(join(dir, "Shape.ts"), "utf8")).toContain("export class Shape");
  expect(readFileSync(join(dir, "lacking.ts"), "utf8")).not.toContain("Shape");
});

test("the death of tsserver alone is noticed, and none is orphaned", async () => {
  skipOnWindows("it finds the processes with ps");
  const { ask, host } = await project(FILES);
  const descendants = () => {
    const rows = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
      .split("\n")
      .map((row) => row.trim().split(/\s+/));
    const under = (pid) => rows.filter((row) => row[1] === pid).flatMap((row) => [row, ...under(row[0])]);
    return under(`${host.child.pid}`).map(([pid, , ...args]) => ({ pid: +pid, command: args.join(" ") }));
  };
  await ask("hover", USE);
  const { pid } = descendants().find(({ command }) => command.includes("tsserver.js"));
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect(await ask("find_references", USE)).toMatch(/^5 references.*The server was restarted.*SIGKILL/s);

  const running = descendants();
  await host.close();
  await expect.poll(() => running.filter((each) => isRunning(each.pid))).toEqual([]);
});

test("a change is seen in a file that was closed to make room", async () => {
  const others = Array.from({ length: 16 }, (_, index) => `other${index}.ts`);
  const { ask, write } = await project({ ...FILES, ...Object.fromEntries(others.map((file) => [file, "export {};"])) });
  for (const file of ["math.ts", ...others]) await ask("diagnostics", { file });
  write("math.ts", MATH.replace("add", "plus"));
  expect(await ask("diagnostics", { file: "main.ts" })).toContain("has no exported member 'add'");
});
