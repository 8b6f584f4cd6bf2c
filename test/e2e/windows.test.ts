// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the config's own variables
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import which from "which";
import { commandLine } from "../../src/upstreams/stdio/windows/command.ts";
import { guardTree } from "../../src/upstreams/stdio/windows/job.ts";
import { machine, moved } from "../import/machine.ts";
import { jsonOf, run, startHost, textOf } from "../support/host.ts";
import { npmRegistry } from "../support/npm-registry.ts";
import { skipUnderWine, WINDOWS, WINE } from "../support/platform.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";
import { echo, withOAuth } from "../upstreams/auth/oauth-setup.ts";

const ODD = ["a b", "", 'say "hi"', '"', "a&b", 'a" & echo x > ran & "b', "^", "a^^b", "!OS!", "a|b<c>d", "(x)"];
const PATHS = ["C:\\a b\\", 'a\\"b', '{"a":"b c"}', "é한😀"];
const PERCENT = ["%OS%", "100%", "a%20b%20c"];
const PATIENT = { startTimeoutMs: 200_000 };

/** A mock behind `server.cmd`, a shim like npm's, in a folder that `env` puts on the path. */
function shimmed(box, options = {}, before = "") {
  const mock = box.mock(options);
  const [program, settings] = mock.upstream.args;
  box.write(
    "my tools (x86)/server.mjs",
    `import { spawn } from "node:child_process";
    import { writeFileSync } from "node:fs";
    writeFileSync(new URL("args.json", import.meta.url), JSON.stringify(process.argv.slice(2)));
    process.argv[2] = ${JSON.stringify(settings)};
    ${before}
    await import(${JSON.stringify(pathToFileURL(program))});`,
  );
  const shim = box.write("my tools (x86)/server.cmd", '@ECHO off\r\nSETLOCAL\r\n"node" "%~dp0server.mjs" %*\r\n');
  onTestFinished(() => {
    for (const pid of mock.pids().filter(isRunning)) process.kill(pid);
  });
  const env = { Path: dirname(shim) + delimiter + box.env.Path };
  return { mock, shim, env, args: () => JSON.parse(readFileSync(join(dirname(shim), "args.json"), "utf8")) };
}

async function argumentsThroughShim(given) {
  const box = sandbox();
  const { env, args } = shimmed(box);
  box.configure({ a: { upstream: { command: "server", args: given }, ...PATIENT } });
  expect(await run(box, ["call", "a__echo"], { env })).toMatchObject({ status: 0, stderr: "" });
  expect(existsSync(join(box.dir, "ran"))).toBe(false);
  return args();
}

describe.runIf(WINDOWS)("on Windows", () => {
  describe("a .cmd shim", () => {
    test("gets spaces, quotes and the syntax of cmd.exe as text", async () => {
      expect(await argumentsThroughShim([...ODD, ...PATHS])).toEqual([...ODD, ...PATHS]);
    });

    test("gets % as text", async () => {
      skipUnderWine("its cmd.exe expands what a batch file passes on with %* a second time");
      expect(await argumentsThroughShim(PERCENT)).toEqual(PERCENT);
    });

    test("is started by a line in which cmd.exe expands no %", () => {
      const box = sandbox();
      const { shim } = shimmed(box);
      const printer = box.write("print.cjs", "console.log(JSON.stringify(process.argv.slice(2)))");
      const { file, args } = commandLine(shim, [printer, "%OS%"], { cwd: box.dir, env: process.env });
      const direct = args.map((word) => word.replace(shim, process.execPath));
      expect(JSON.parse(spawnSync(file, direct, { windowsVerbatimArguments: true }).stdout)).toEqual(["%OS%"]);
    });

    test("is refused an argument with a line break, which would start another command", async () => {
      const box = sandbox();
      const { env } = shimmed(box);
      box.configure({ a: { upstream: { command: "server", args: ["a\necho x > ran"] } } });
      expect((await run(box, ["status"], { env })).stdout).toContain("line breaks");
      expect(existsSync(join(box.dir, "ran"))).toBe(false);
    });

    test("in the project never stands in for a command, whether that is installed or not", async () => {
      const box = sandbox();
      const { env } = shimmed(box);
      for (const name of ["server", "absent"]) box.write(`${name}.cmd`, "@echo x > ran\r\n");
      box.configure({ a: { upstream: { command: "server" }, ...PATIENT }, b: { upstream: { command: "absent" } } });
      const { stdout } = await run(box, ["status"], { env });
      expect(stdout).toMatch(/^a +ready.*the command "absent" was not found/ms);
      expect(existsSync(join(box.dir, "ran"))).toBe(false);
    });
  });

  test("npx.cmd fetches a server and runs it", async () => {
    const box = sandbox();
    const registry = await npmRegistry(box);
    const mock = box.mock();
    registry.publish("pkg", "1.0.0", { mock });
    // Wine's cmd.exe stops at a `goto` in the shim that npm writes for a package's program.
    const args = WINE ? ["-y", "-p", "pkg", "node", ...mock.upstream.args] : ["-y", "pkg"];
    box.configure({ a: { upstream: { command: "npx", args }, ...PATIENT } });
    expect(await run(box, ["call", "a__count"])).toEqual({ status: 0, stdout: "1", stderr: "" });
  });

  test("a pin is installed by npm.cmd, and runs offline as the gateway's own child", async () => {
    const box = sandbox();
    const registry = await npmRegistry(box);
    registry.publish("pkg", "1.0.0", { mock: box.mock() });
    const args = [...ODD, ...PATHS, ...PERCENT, "two\nlines"];
    box.configure({ a: { upstream: { command: "npx.cmd", args: ["-y", "pkg", "first", ...args] }, ...PATIENT } });
    expect((await run(box, ["pin"])).stdout).toBe("a: pinned to 1.0.0\n");
    registry.close();
    const host = await startHost(box);
    expect(textOf(await host.call("a__count"))).toBe("1");
    await host.close();
    const logged = JSON.parse((await run(box, ["logs", "a"])).stdout.trim().split("\n").at(-1));
    expect(logged).toEqual({ ran: "main.mjs@1.0.0", parent: host.child.pid, args });
  });

  test("a secret's command is a line of cmd.exe", async () => {
    const box = sandbox();
    box.write("facade-home/my token.txt", "hunter two\r\n");
    const env = { A: '${exec:type "my token.txt"}', B: '${exec:cd . && node -p "1 + 1"}' };
    box.configure({ a: { upstream: { ...box.mock().upstream, env }, ...PATIENT } });
    const host = await startHost(box);
    expect(jsonOf(await host.call("a__env")).env).toMatchObject({ A: "hunter two", B: "2" });
  });

  test.for([undefined, "user"])("Path and PATH are one variable, with share %s", async (share) => {
    const { box } = sharingSandbox();
    const { shim } = shimmed(box);
    const env = { PATH: `${dirname(shim)};\${path}`, OUTER: "${exec:echo %outer%}" };
    box.configure({ a: { upstream: { command: "server", env, inheritEnv: ["OUTER"] }, share, ...PATIENT } });
    const host = await startHost(box, { env: { Outer: "given" } });
    const seen = Object.entries(jsonOf(await host.call("a__env")).env);
    const valuesOf = (wanted) => seen.flatMap(([name, value]) => (name.toUpperCase() === wanted ? value : []));
    expect([valuesOf("PATH"), valuesOf("OUTER")]).toEqual([[`${dirname(shim)};${box.env.Path}`], ["given"]]);
  });

  test("import finds the Store's Claude Desktop and a shim on Path, and its undo restores the file", async () => {
    const box = machine();
    const { env } = shimmed(box);
    const name = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    box.write(name, { mcpServers: { work: { command: "cmd", args: ["/c", "server"] } } });
    const before = box.read(name);
    expect(moved((await box.import(["--assume-on", "claude-desktop"], env)).report)).toEqual(["work"]);
    const { command, args, env: own } = box.json(name).mcpServers.facade;
    expect(command).toMatch(/\\node\.exe$/);
    const host = await startHost(box, { program: args[0], args: args.slice(1), env: { ...env, ...own } });
    expect(textOf(await host.call("work__count"))).toBe("1");
    await host.close();
    await box.undo();
    expect(box.read(name)).toBe(before);
  });

  test("import takes the home for no project, however Claude Code has spelled it", async () => {
    const box = machine();
    box.write(".claude.json", { projects: { [box.dir.toLowerCase().replaceAll("\\", "/")]: {} } });
    box.write(".cursor/mcp.json", { mcpServers: { db: { command: "db-server" } } });
    expect(moved((await box.plan()).report)).toEqual(["db"]);
  });

  test("windows share a project's server, however its drive is spelled", async () => {
    const { box } = sharingSandbox();
    box.configure({ a: { upstream: box.mock().upstream, share: "project", ...PATIENT } });
    const cwd = dirname(box.write("project/file", ""));
    expect(textOf(await (await startHost(box, { cwd })).call("a__count"))).toBe("1");
    const editor = await startHost(box, { cwd: cwd[0].toLowerCase() + cwd.slice(1) });
    expect(textOf(await editor.call("a__count"))).toBe("2");
  });

  test("a login opens $BROWSER, and its tokens are refreshed and saved", async () => {
    const { box, oauth, login } = await withOAuth();
    expect((await login()).status).toBe(0);
    oauth.expire();
    for (const host of [await startHost(box), await startHost(box)]) expect(await echo(host)).toBe("{}");
    expect(oauth.refreshes()).toHaveLength(1);
  });

  test("ast-grep rewrites a file with CRLF line ends", async () => {
    const box = sandbox();
    const file = box.write("project/src/a.ts", "old(1);\r\nold(2);\r\n");
    const host = await startHost(box, { cwd: join(box.dir, "project") });
    const edit = { pattern: "old($A)", replacement: "fresh($A)", language: "typescript", path: "src", dryRun: false };
    expect(textOf(await host.call("t__ast_grep_replace", edit))).toContain(join("src", "a.ts"));
    expect(readFileSync(file, "utf8")).toBe("fresh(1);\r\nfresh(2);\r\n");
  });

  test("Python runs behind a .bat shim, and goes when its code is stopped", async () => {
    const box = sandbox();
    const shim = box.write("pyenv shims/python.bat", `@echo off\r\n"${which.sync("python")}" %*\r\n`);
    // The Microsoft Store's link has this name, and is no Python.
    box.write("pyenv shims/python3.bat", "@exit /b 9009\r\n");
    const host = await startHost(box, { env: { Path: dirname(shim) } });
    const act = async (action, code) =>
      textOf(await host.call("t__python_repl", { action, code, researchSessionID: "s" }));
    expect(await act("execute", "import os\nx = 41\nprint('한😀 100% & \"b\"')\nprint('c')")).toContain(
      'stdout:\n한😀 100% & "b"\nc',
    );
    expect(await act("execute", "x + 1")).toMatch(/value:\n42$/);
    const pid = Number(/value:\n(\d+)/.exec(await act("execute", "os.getpid()"))[1]);
    const spinning = act("execute", "open('started', 'w').close()\nwhile True: pass");
    await expect.poll(() => existsSync(join(box.dir, "started"))).toBe(true);
    await act("interrupt");
    expect(await spinning).toContain("Windows cannot interrupt it");
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  describe("nothing is left running", () => {
    /** Behind a shim, a server with a child of its own. Both ignore the end of stdin, and Node's own job lets both go. */
    async function withStubbornTree(settings) {
      const { box, brokers } = sharingSandbox();
      const child = box.mock({ stubborn: true });
      const start = `spawn(process.execPath, ${JSON.stringify(child.upstream.args)}, { detached: true, stdio: "ignore" });`;
      const { mock, env } = shimmed(box, { stubborn: true }, start);
      box.configure({ a: { upstream: { command: "server" }, ...PATIENT, ...settings } });
      const host = await startHost(box, { env });
      const survivors = () => [...mock.pids(), ...child.pids()].filter(isRunning);
      onTestFinished(() => {
        for (const pid of survivors()) process.kill(pid);
      });
      await host.call("a__echo");
      await expect.poll(survivors).toHaveLength(2);
      return { host, brokers, survivors };
    }

    test.for([
      ["a killed gateway", (host) => host.child.kill("SIGKILL")],
      ["the end of stdin", (host) => host.close()],
      ["a crash of the server", (host) => host.call("a__crash")],
    ])("after %s", async ([, end]) => {
      const { host, survivors } = await withStubbornTree();
      await end(host);
      await expect.poll(survivors).toEqual([]);
    });

    test("after a killed broker", async () => {
      const { brokers, survivors } = await withStubbornTree({ share: "user" });
      process.kill(brokers()[0], "SIGKILL");
      await expect.poll(survivors).toEqual([]);
    });

    test("of a shim that started its server before it was in a job", async () => {
      const box = sandbox();
      const { mock, shim } = shimmed(box, { stubborn: true });
      const { file, args } = commandLine(shim, [], { cwd: box.dir, env: process.env });
      const { pid } = spawn(file, args, { windowsVerbatimArguments: true, stdio: "ignore" });
      await expect.poll(mock.pids).toHaveLength(1);
      guardTree(pid)();
      await expect.poll(() => [pid, ...mock.pids()].filter(isRunning)).toEqual([]);
    });
  });
});
