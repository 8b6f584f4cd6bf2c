import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readBytecode } from "../../scripts/launcher/bytecode-file.ts";
import { ownTextOf, startHost, textOf } from "../support/host.ts";
import { installed } from "../support/installed.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

function setUp() {
  const box = sandbox();
  const module = box.write(
    "mine.mjs",
    'export default [{ name: "hello", description: "Greets", handler: () => "hi" }];',
  );
  box.write("app/a.js", "f(1);");
  box.configure({
    mock: { upstream: box.mock().upstream },
    mine: { upstream: { module } },
    t: { upstream: { builtin: "toolbox" } },
  });
  return { box, copy: installed(box) };
}

async function expectPrograms(host) {
  expect(ownTextOf(await host.call("mine__hello"))).toBe("hi");
  expect(textOf(await host.call("facade__run", { code: "return 6 * 7" }))).toContain("42");
}

test.for(["remove", "upgrade"])("an open window keeps all its features after the package's %s", async (change) => {
  const { box, copy } = setUp();
  cpSync(join(ROOT, "node_modules/@ast-grep"), join(copy.root, "node_modules/@ast-grep"), { recursive: true });
  const host = await startHost(box, { program: copy.program, cwd: join(box.dir, "app") });
  copy[change]("0123456789ab");

  await expectPrograms(host);
  expect(await host.discover({ query: "greets" })).toContain("mine__hello");
  expect(textOf(await host.call("facade__status"))).toContain("mock");
  const search = { pattern: "f($A)", language: "javascript" };
  expect(textOf(await host.call("t__ast_grep_search", search))).toContain("a.js:1");

  rmSync(join(box.home, "builds"), { recursive: true });
  await host.call("facade__restart", { server: "mine" });
  await expectPrograms(host);
});

test("the gateway's own program can be started after a removal, as the same build in the same package", async () => {
  const { box, copy } = setUp();
  const spy = box.write(
    "spy.cjs",
    `const { Script } = require("vm"), run = Script.prototype.runInThisContext;
    let build;
    Script.prototype.runInThisContext = function () {
      const chunk = run.call(this);
      return (...args) => ((build = args[3]), chunk(...args));
    };
    process.on("exit", () => console.error(JSON.stringify({ ...build, program: build.program("facade.cjs") })));`,
  );
  const report = async (host) => {
    await host.close();
    await expect.poll(() => host.stderr).toContain("}");
    return JSON.parse(host.stderr);
  };
  const first = await startHost(box, { program: copy.program, nodeArgs: ["--require", spy] });
  copy.remove();
  const build = await report(first);
  const second = await startHost(box, { program: build.program, nodeArgs: ["--require", spy] });
  await expectPrograms(second);
  expect(await report(second)).toEqual({ ...build, packageRoot: copy.root });
});

test("copies go to a temporary folder if the home takes none, and leave with the gateway", async () => {
  const { box, copy } = setUp();
  writeFileSync(join(box.home, "builds"), "");
  const temporary = join(box.dir, "tmp");
  mkdirSync(temporary);
  const host = await startHost(box, { program: copy.program, env: { TMPDIR: temporary, TEMP: temporary } });
  copy.remove();
  await expectPrograms(host);
  const copies = () => readdirSync(temporary).filter((name) => existsSync(join(temporary, name, "dist")));
  expect(copies()).toHaveLength(1);
  await host.close();
  expect(copies()).toEqual([]);
});

test("the home keeps files of a few builds only", async () => {
  const { box, copy } = setUp();
  for (let n = 0; n < 9; n++) box.write(`facade-home/builds/old-${n}/main.js.v8`, "");
  const host = await startHost(box, { program: copy.program });
  copy.remove();
  await expectPrograms(host);
  expect(readdirSync(join(box.home, "builds"))).toHaveLength(4);
});

const rewrite = (change) => (file) => writeFileSync(file, change(readFileSync(file)));

test.for([
  ["missing", rmSync],
  ["empty", rewrite(() => "")],
  ["cut short", rewrite((bytes) => bytes.subarray(0, bytes.length / 3))],
  ["zeroed in part", rewrite((bytes) => bytes.fill(0, bytes.length >> 3, bytes.length >> 2))],
])("bytecode that is %s is made again in the home, once", async ([, damage]) => {
  const { box, copy } = setUp();
  const serve = async () => {
    const host = await startHost(box, { program: copy.program });
    expect(await host.listed()).toContain("call");
    await host.close();
  };
  const stored = () => {
    const [folder] = readdirSync(join(box.home, "builds")).map((name) => join(box.home, "builds", name));
    return readdirSync(folder).map((name) => join(folder, name));
  };
  const inodes = () => stored().map((file) => statSync(file).ino);
  await serve();
  expect(existsSync(join(box.home, "builds"))).toBe(false);

  for (const file of copy.files(".v8")) damage(file);
  await serve();
  const before = inodes();
  await serve();
  expect(inodes()).toEqual(expect.arrayContaining(before));

  for (const file of stored()) damage(file);
  await serve();
  const main = stored().find((file) => file.endsWith("main.js.v8"));
  expect(readBytecode(main)).toBeDefined();
});
