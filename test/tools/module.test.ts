import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf } from "../support/host.ts";
import { skipOnWindows, skipUnderWine } from "../support/platform.ts";
import { FACADE, isRunning, ROOT, sandbox } from "../support/sandbox.ts";

const pathOf = (name) => JSON.stringify(createRequire(import.meta.url).resolve(name));
const PING = '{ name: "ping", description: "", handler: () => "pong" }';
/** A module with `ping`, and `act` whose handler has this body. */
const acting = (body, head = "") =>
  `${head}\nexport default [${PING}, { name: "act", description: "", async handler(args, context) { ${body} } }];`;

async function serve(source, { file = "tools.mjs", settings = {}, upstream = {}, ...hostOptions } = {}) {
  const box = sandbox();
  const edit = (text) => box.write(`facade-home/${file}`, text);
  if (source !== undefined) edit(source);
  box.write("facade-home/other.mjs", `export default [${PING}];`);
  box.configure({
    mine: { upstream: { module: `./${file}`, ...upstream }, ...settings },
    other: { upstream: { module: "./other.mjs" } },
  });
  const host = await startHost(box, hostOptions);
  const logFile = join(box.home, "logs/mine.log");
  return {
    box,
    host,
    edit,
    text: async (tool, args) => textOf(await host.call(tool.includes("__") ? tool : `mine__${tool}`, args)),
    log: () => (existsSync(logFile) ? readFileSync(logFile, "utf8").replace(/^.*\n/, "") : ""),
  };
}

test("the example works", async () => {
  const { box, host, text } = await serve(readFileSync(join(ROOT, "config/example-tools.mjs"), "utf8"), {
    settings: { used: ["*"] },
  });
  box.write("a.txt", "one two\r\nthree");
  expect(await host.listed()).toEqual(expect.arrayContaining(["mine__count_words", "mine__time_in"]));
  expect(await text("count_words", { path: "a.txt" })).toBe('{"lines":2,"words":3}');
  expect(await text("count_words", { path: "none.txt" })).toContain("ENOENT");
  expect(await text("time_in")).toMatch(/UTC$/);
});

test.each([
  ["tools.mjs", `export const tools = [${PING}];`],
  ["my tools #1.mjs", `\uFEFFexport default async () => [${PING}];\r\n`],
  ["tools.cjs", `module.exports = [${PING}];`],
  ["tools.js", `module.exports = { tools: ({ z }) => z.string && [${PING}] };`],
  ["compiled.cjs", `exports.__esModule = true; exports.default = [${PING}];`],
])("%s exports tools as %j", async (file, source) => {
  expect(await (await serve(source, { file })).text("ping")).toBe("pong");
});

test("a module works under Bun too", async () => {
  skipUnderWine("the Bun that npm has installed is Linux's");
  const box = sandbox();
  box.write("facade-home/tools.mjs", acting('console.log("printed"); return "done";'));
  box.write("facade-home/broken.mjs", "export default [\n\n{ name: ]");
  box.configure({ mine: { upstream: { module: "./tools.mjs" } }, broken: { upstream: { module: "./broken.mjs" } } });
  const bun = join(ROOT, "node_modules/bun/bin/bun.exe");
  const call = (tool) =>
    spawnSync(bun, [FACADE, "call", tool], { env: box.env, cwd: box.dir, encoding: "utf8", timeout: 20_000 });
  expect(call("mine__act").stdout.trim()).toBe("done");
  expect(readFileSync(join(box.home, "logs/mine.log"), "utf8").replace(/^.*\n/, "")).toBe("printed\n");
  expect(call("broken__act").output.join("")).toMatch(/SyntaxError: .*\(line 3\)/);
});

test("schemas from the user's own zod are advertised and enforced", async () => {
  const kinds = ["shape4", "object4", "mini", "shape3", "object3", "refined3"];
  const { host, text } = await serve(
    `const z4 = require(${pathOf("zod")}), z3 = require(${pathOf("zod/v3")}), mini = require(${pathOf("zod/mini")});
    const shape = (z) => ({ n: z.number().max(5).describe("How many"), s: z.string().default("x") });
    const schemas = { shape4: shape(z4), object4: z4.object(shape(z4)), mini: mini.object(shape(z4)),
      shape3: shape(z3), object3: z3.object(shape(z3)), refined3: z3.object(shape(z3)).refine(({ n }) => n, "Not 0") };
    module.exports = Object.entries(schemas).map(([name, schema]) => ({ name, description: "", schema, handler: (args) => args }));`,
    { file: "tools.cjs" },
  );
  for (const kind of kinds) {
    expect(jsonOf(await host.tool("describe", { tool: `mine__${kind}` })).inputSchema, kind).toMatchObject({
      properties: { n: { type: "number", maximum: 5, description: "How many" } },
      required: ["n"],
      additionalProperties: false,
    });
    expect(await text(kind, { n: 1 })).toBe('{"n":1,"s":"x"}');
    expect(await text(kind, { n: 6 })).toMatch(/Invalid arguments.*5.*at n/s);
    expect(await text(kind, { n: 1, surplus: 1 })).toContain("surplus");
  }
  expect(await text("refined3", { n: 0 })).toContain("Not 0");
});

test("a malformed declaration costs that tool alone, and is named", async () => {
  const { host, text, log } = await serve(`export default ({ z }) => [null, ${PING}, ${PING},
    { name: "idle", description: "" }, { name: "two words", description: "", handler() {} },
    { name: "json", description: "", schema: { type: "object" }, handler() {} },
    { name: "scalar", description: "", schema: z.string(), handler() {} },
    { name: "misnamed", description: "", inputSchema: {}, handler() {} }];`);
  expect(await text("ping")).toBe("pong");
  expect((await host.discover({ server: "mine" })).match(/^mine__\w+/gm)).toEqual(["mine__ping"]);
  const faults =
    /tool 1: .*"ping": an earlier.*"idle": handler.*"two words": name.*"json": schema.*"scalar": schema.*"misnamed": .*inputSchema/s;
  await expect.poll(() => host.stderr).toMatch(faults);
  await expect.poll(log).toMatch(faults);
});

test.each([
  [undefined, /tools\.mjs does not exist/],
  ["export default [\n\n{ name: ]", /tools\.mjs: SyntaxError: .*\(line 3\)/],
  ['import "no-such-package";', /Cannot find package 'no-such-package'/],
  ["export default { name: 1 };", /must export an array of tools/],
  ['export default () => { throw new Error("no key"); };', /tools\.mjs: no key/],
  ['export default [{ name: "ping" }];', /tool "ping": description/],
])("the module %j fails with its cause, and works once mended", async (source, cause) => {
  const { text, edit } = await serve(source);
  expect(await text("ping")).toMatch(cause);
  edit(acting(""));
  expect(await text("ping")).toBe("pong");
});

describe("stdout stays the protocol's", () => {
  test("what it prints goes to its log", async () => {
    const source = acting(
      'process.stdout.write("b"); console.error("c"); console.info({ d: 1 });',
      'console.log("a");',
    );
    const { host, text, log } = await serve(source);
    expect(await text("act")).toBe("Done.");
    await expect.poll(log).toBe("a\nbc\n{ d: 1 }\n");
    expect(host.stderr).toBe("");
  });

  test("descriptor 1 and children that inherit it reach the log, and stdin is empty", async () => {
    const { box, host, text, log } = await serve(
      acting(
        `const child = (word) => ["-e", "require('fs').readFileSync(0); console.log('" + word + "')"];
        writeSync(1, "<sync>");
        fs.writeFileSync(1, "<file>" + fs.readFileSync(0));
        await new Promise((done) => fs.createWriteStream("", { fd: 1, autoClose: false }).write("<stream>", done));
        await once(spawn(process.execPath, child("<spawn>"), { stdio: "inherit" }), "exit");
        await once(spawn(process.execPath, child("<streams>"), { stdio: [process.stdin, process.stdout, 1] }), "exit");
        execFileSync(process.execPath, child("<exec>"), { stdio: [0, 1, 2] });
        await once(fork("forked.cjs"), "message");
        return execFileSync(process.execPath, child("piped"), { encoding: "utf8" });`,
        `import fs, { writeSync } from "node:fs"; import { once } from "node:events";
        import { execFileSync, fork, spawn } from "node:child_process";`,
      ),
    );
    box.write("forked.cjs", 'console.log("<fork>"); process.send(1);');
    expect(await text("act")).toBe("piped\n");
    await expect
      .poll(() => log().match(/<\w+>/g)?.sort())
      .toEqual(["<exec>", "<file>", "<fork>", "<spawn>", "<stream>", "<streams>", "<sync>"]);
    expect(host.stderr).toBe("");
  });
});

describe("its folder and environment", () => {
  const TOKEN = "fake-TOKEN-123456789";
  const env = { API_TOKEN: TOKEN, COLOUR: "red" };
  const source = acting("return [process.cwd(), process.env.API_TOKEN, process.env.COLOUR, process.argv.slice(2)];");

  test.each([
    [{}, ".", TOKEN, "red"],
    [{ cwd: ".", env: { COLOUR: "dark ${COLOUR}" } }, "facade-home", TOKEN, "dark red"],
    [{ inheritEnv: "nonsecret" }, ".", null, "red"],
    [{ inheritEnv: false }, ".", null, null],
  ])("follow %j", async (upstream, folder, token, colour) => {
    const { box, text } = await serve(source, { upstream, env });
    expect(JSON.parse(await text("act"))).toEqual([realpathSync(join(box.dir, folder)), token, colour, []]);
  });

  test("inherited secrets are masked in the log, in errors and on stderr", async () => {
    const { host, text, log } = await serve(
      `import { writeSync } from "node:fs";
      const token = process.env.API_TOKEN;
      export default [{ name: token }, { name: "act", description: "", handler() {
        console.log("console", token); writeSync(1, "fd1 " + token); writeSync(2, "fd2 " + token);
        return new Promise(() => setTimeout(() => { throw new Error("bad " + token); }));
      } }];`,
      { env },
    );
    const failure = await text("act");
    expect(failure).toContain("crashed: bad ***");
    for (const part of ["console ***", "fd1 ***", "fd2 ***", 'tool "***"']) await expect.poll(log).toContain(part);
    await expect.poll(() => host.stderr).toContain('tool "***"');
    expect(failure + log() + host.stderr).not.toContain(TOKEN);
  });
});

describe("a module's children", () => {
  const HEAD = 'import * as childProcess from "node:child_process";';
  const STUBBORN = JSON.stringify("trap '' TERM; sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait");

  test.for([
    ["exec", "the host leaves"],
    ["execSync", "the host leaves"],
    ["execSync", "it is restarted"],
    ["execSync", "the gateway is killed"],
  ])("those from %s, and theirs, end when %s", async ([how, end]) => {
    skipOnWindows("its command is for sh");
    const { box, host, text } = await serve(acting(`childProcess.${how}(${STUBBORN});`, HEAD));
    host.send({ id: "act", method: "tools/call", params: { name: "mine__act" } });
    await expect.poll(() => existsSync(join(box.dir, "pid"))).toBe(true);
    const pid = Number(readFileSync(join(box.dir, "pid"), "utf8"));
    expect(await text("other__ping")).toBe("pong");
    expect(isRunning(pid)).toBe(true);
    if (end === "it is restarted") await text("facade__restart", { server: "mine" });
    else if (end === "the host leaves") await host.close();
    else host.child.kill("SIGKILL");
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test("a killed gateway leaves no module behind, even one in an endless loop that ignores SIGTERM", async () => {
    const { host, log } = await serve(acting('process.on("SIGTERM", () => {}); console.log(process.pid); for (;;);'));
    host.send({ id: "act", method: "tools/call", params: { name: "mine__act" } });
    await expect.poll(log).toMatch(/^\d+\n$/);
    expect(isRunning(Number(log()))).toBe(true);
    host.child.kill("SIGKILL");
    await expect.poll(() => isRunning(Number(log()))).toBe(false);
  });
});

test("progress keeps a call alive while its handler blocks", async () => {
  const block = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);";
  const body = `for (let step = 0; step < 20; step++) { context.progress(); ${block} }`;
  expect(await (await serve(acting(body), { settings: { callTimeoutMs: 1000 } })).text("act")).toBe("Done.");
});

test("an integer past 2^53 keeps its digits, unless the argument is declared a number", async () => {
  const { host } = await serve(
    'export default ({ z }) => [{ name: "echo", description: "", schema: { n: z.number(), data: z.any() }, handler: (args) => args }];',
  );
  const args = '{"n":100000000000000000000,"data":[9007199254740993]}';
  host.write(`{"jsonrpc":"2.0","id":"big","method":"tools/call","params":{"name":"mine__echo","arguments":${args}}}`);
  expect(jsonOf((await host.replyTo("big")).result)).toEqual({ n: 1e20, data: ["9007199254740993"] });
});

describe("a runaway module costs only its own server", () => {
  test.each([
    ['console.log("bye"); process.exit(3);', /exited with code 3.*bye/s],
    ['setTimeout(() => { throw new Error("late"); }); await new Promise(() => {});', /crashed: late.*tools\.mjs:2/s],
    ['console.log("x".repeat(5e6), "end"); process.exit(3);', /exited with code 3.*x end/s],
    ['process.kill(process.pid, "SIGKILL");', /was killed by SIGKILL|exited with code 1/],
    ['Promise.reject(new Error("unheard")); await new Promise(() => {});', /crashed: unheard/],
  ])("%s", async (body, cause) => {
    const { text } = await serve(acting(body));
    expect(await text("act")).toMatch(cause);
    expect(await text("other__ping")).toBe("pong");
    expect(await text("ping")).toMatch(/^pong\n.*state that it held is gone/);
  });

  test("an endless loop is stopped after its call times out", async () => {
    const { text } = await serve(acting('for (;;) console.log("again");'), { settings: { callTimeoutMs: 500 } });
    const looping = text("act");
    expect(await text("other__ping")).toBe("pong");
    expect(await looping).toMatch(/timed out.*again/s);
    await expect.poll(() => text("ping")).toBe("pong");
  });

  test("a cancelled call that leaves the module responsive does not stop it", async () => {
    const body =
      "if (globalThis.called) return new Promise((done) => { setInterval(context.progress, 50); setTimeout(done, 3500, 'kept'); }); globalThis.called = true; await new Promise(() => {});";
    const { text } = await serve(acting(body), { settings: { callTimeoutMs: 1000 } });
    expect(await text("act")).toContain("timed out");
    expect(await text("act")).toBe("kept");
  });

  test("an endless loop while loading meets the start time-out", async () => {
    const { host, text } = await serve("for (;;);", { settings: { startTimeoutMs: 300 } });
    expect(await text("ping")).toContain("startTimeoutMs");
    await host.close();
    expect(host.child.exitCode).toBe(0);
  });
});

test("a restart runs the cleanups, and loads the edited file and what it imports", async () => {
  const { box, text, log, edit } = await serve(
    acting(
      'context.onClose(() => new Promise((done) => setTimeout(done, 1200)).then(() => console.log("closed"))); return word;',
      'import { word } from "./word.mjs";',
    ),
  );
  box.write("facade-home/word.mjs", 'export const word = "old";');
  expect(await text("act")).toBe("old");
  box.write("facade-home/word.mjs", 'export const word = "new";');
  edit('import { word } from "./word.mjs"; export default [{ name: "added", description: "", handler: () => word }];');
  await text("facade__restart", { server: "mine" });
  await expect.poll(log).toContain("closed");
  expect(await text("added")).toBe("new");
});
