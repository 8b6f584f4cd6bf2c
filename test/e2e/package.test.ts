import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { textOf } from "../support/host.ts";
import { ROOT, sandbox, tool } from "../support/sandbox.ts";

const wanted = process.env.CI === "true" || process.env.npm_lifecycle_event === "test:package";
const INSTALL_MS = 600_000;

// npm tells the scripts it runs where its config and cache are, so the user's registry survives the scratch HOME.
// Its other variables describe this checkout, and git's, set inside a hook, would point at this repository.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(GIT_|npm_(package|lifecycle)_|npm_config_local_prefix)/.test(name),
  ),
);
const execute = async (cwd, command, args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
const git = (cwd, ...args) => execute(cwd, "git", args);
const npm = (cwd, ...args) =>
  execute(cwd, process.execPath, [process.env.npm_execpath, ...args, "--prefer-offline", "--no-audit", "--no-fund"]);
const scratch = () => mkdtempSync(join(tmpdir(), "package-"));

const LIBRARY_USER = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { createToolboxServer, defineTool } from "mcp-facade";
import * as z from "zod";

const double = defineTool({ name: "double", description: "", schema: { n: z.number() }, handler: ({ n }) => 2 * n });
// @ts-expect-error: the arguments have their schema's types
defineTool({ name: "wrong", description: "", schema: { n: z.number() }, handler: ({ n }) => n.length });
const server: McpServer = createToolboxServer({ tools: [double] });
const client = new Client({ name: "test", version: "1" });
const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([server.connect(far), client.connect(near)]);
console.log(server instanceof McpServer);
for (const call of [{ name: "double", arguments: { n: 21 } }, { name: "list_omc_skills" }]) {
  console.log(((await client.callTool(call)).content as { text: string }[])[0].text);
}
await server.close();
`;

describe.runIf(wanted)("installed outside the checkout, mcp-facade relays a call", { timeout: INSTALL_MS }, () => {
  let repository = "";
  let tarball = "";

  // Packing builds, so it happens in a copy: other test files are using the checkout's dist/.
  beforeAll(async () => {
    expect(process.env.npm_execpath, "Run this through npm: npm run test:package").toBeDefined();
    repository = scratch();
    for (const file of (await git(ROOT, "ls-files", "-z")).split("\0")) {
      if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
    }
    await git(repository, "init");
    await git(repository, "add", "--all");
    await git(repository, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Copy");

    mkdirSync(join(repository, "config"), { recursive: true });
    writeFileSync(join(repository, "config/facade.servers.json"), "{}");
    await npm(repository, "ci", "--include=dev");
    await npm(repository, "pack");
    tarball = join(
      repository,
      readdirSync(repository).find((file) => file.endsWith(".tgz")),
    );
  }, INSTALL_MS);

  test("from npm pack, which leaves the packer's own config out", async () => {
    const project = await installInProject(tarball);
    expect(existsSync(join(project, "node_modules/mcp-facade/config/facade.servers.json"))).toBe(false);
    await expectRelay(join(project, "node_modules/.bin/mcp-facade"));
  });

  test("in at most 110 MB, on disk and with each hard link counted", async () => {
    const modules = join(await installInProject(tarball), "node_modules");
    const entries = readdirSync(modules, { recursive: true }).map((name) => lstatSync(join(modules, name)));
    expect(entries.reduce((sum, { size, blocks }) => sum + Math.max(size, blocks * 512), 0)).toBeLessThanOrEqual(110e6);
  });

  test.for([
    ["--ignore-scripts", /a\.js:1/],
    ["--omit=optional", /need the optional package @ast-grep/],
  ])("with %s", async ([flag, astAnswer]) => {
    const command = join(await installInProject(tarball, flag), "node_modules/.bin/mcp-facade");
    await expectRelay(command);

    const box = sandbox();
    box.write("app/a.js", "f(1);");
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport({ command, env: box.env, cwd: join(box.dir, "app") }));
    onTestFinished(() => client.close());
    const search = { name: "t__ast_grep_search", arguments: { pattern: "f($A)", language: "javascript" } };
    expect(textOf(await client.callTool(search))).toMatch(astAnswer);
  });

  test("as a library, with types, and with the example module", async () => {
    const project = await installInProject(tarball);
    writeFileSync(join(project, "use.mts"), LIBRARY_USER);
    const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
    const compiler = [join(ROOT, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext", ...types];
    await execute(project, process.execPath, [...compiler, "use.mts"]);
    expect(await execute(project, process.execPath, ["use.mjs"])).toMatch(/^true\n42\nNo skills in /);

    const box = sandbox();
    box.configure({
      mine: { upstream: { module: join(project, "node_modules/mcp-facade/config/example-tools.mjs") } },
    });
    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StdioClientTransport({ command: join(project, "node_modules/.bin/mcp-facade"), env: box.env }),
    );
    onTestFinished(() => client.close());
    expect(textOf(await client.callTool({ name: "mine__time_in", arguments: {} }))).toMatch(/UTC$/);
  });

  test("from a git URL", async () => {
    const project = await installInProject(`git+${pathToFileURL(repository)}`);
    await expectRelay(join(project, "node_modules/.bin/mcp-facade"));
  });

  // This comes last, since it deletes the clone.
  test("by npm run setup: over a link to the clone, without the clone, under an open window, and removed", async () => {
    const prefix = join(scratch(), "my prefix");
    const command = join(prefix, process.platform === "win32" ? "" : "bin", "mcp-facade");
    const setup = (clone) => npm(clone, "run", "setup", "--", "--prefix", prefix);
    const box = sandbox();
    const mock = box.mock({ tools: [tool("echo")] });
    const hostFile = box.write(".cursor/mcp.json", { mcpServers: { mock: mock.upstream } });
    const before = readFileSync(hostFile, "utf8");
    const facade = (...args) => promisify(execFile)(command, args, { cwd: box.dir, env: box.env });
    const openWindow = async () => {
      const client = new Client({ name: "test", version: "1" });
      const entry = JSON.parse(readFileSync(hostFile, "utf8")).mcpServers.facade;
      await client.connect(new StdioClientTransport({ ...entry, env: { ...box.env, ...entry.env }, cwd: box.dir }));
      onTestFinished(() => client.close());
      return client;
    };
    // A script needs a part of the build that a window has not loaded yet.
    const expectScript = async (client) => {
      const args = { code: 'return call("mock__echo", { text: "still here" })' };
      const result = await client.callTool({ name: "call", arguments: { tool: "facade__run", args } });
      expect([result.isError, textOf(result)]).toEqual([undefined, expect.stringContaining("still here")]);
    };

    await npm(repository, "install", "--global", "--prefix", prefix, "--ignore-scripts", repository);
    await expect(setup(repository)).rejects.toThrow(/Your config is .*facade\.servers\.json/);
    rmSync(join(repository, "config/facade.servers.json"));
    await facade("import", "--yes");
    const onTheLink = await openWindow();

    await setup(repository);
    expect((await facade("doctor", "--fix", "--yes")).stdout).toContain("a clone, not the installed copy");
    const nextVersion = join(scratch(), "clone");
    renameSync(repository, nextVersion);
    await expectScript(onTheLink);
    const onTheCopy = await openWindow();

    const main = join(nextVersion, "src/facade.ts");
    writeFileSync(main, `${readFileSync(main, "utf8")}\nprocess.env.NEXT_VERSION = "1";\n`);
    const launcher = readFileSync(command, "utf8");
    await setup(nextVersion);
    rmSync(nextVersion, { recursive: true });
    expect(readFileSync(command, "utf8")).not.toBe(launcher);
    await expectScript(onTheCopy);
    await expectScript(await openWindow());

    await facade("import", "--undo", "--yes");
    await npm(box.dir, "uninstall", "--global", "--prefix", prefix, "mcp-facade");
    expect(readFileSync(hostFile, "utf8")).toBe(before);
    expect(existsSync(command)).toBe(false);
  });
});

async function installInProject(spec, ...flags) {
  const project = join(scratch(), "my project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await npm(project, "install", spec, ...flags);
  return project;
}

async function expectRelay(command) {
  const box = sandbox();
  const mock = box.mock({ tools: [tool("echo")] });
  box.configure({ mock: { upstream: mock.upstream } });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, env: box.env, cwd: box.dir }));
  onTestFinished(() => client.close());

  expect(textOf(await client.callTool({ name: "discover", arguments: { query: "echo" } }))).toMatch(/^mock__echo\(/);
  const result = await client.callTool({ name: "call", arguments: { tool: "mock__echo", args: { text: "héllo" } } });
  expect(textOf(result)).toContain("héllo");
  expect(mock.calls()).toMatchObject([{ name: "echo", arguments: { text: "héllo" } }]);
}
