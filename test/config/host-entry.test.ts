import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { testOrigin } from "../support/origin.ts";
import { load, names, newFolder, write } from "./config-file.ts";

const url = "https://example.com/mcp";
afterEach(() => vi.unstubAllEnvs());

test.each([
  [
    { type: "stdio", command: "x", args: [1], env: null, cwd: "" },
    { command: "x", args: ["1"] },
  ],
  [{ url }, { url }],
  [
    { serverUrl: url, headers: { A: "b" } },
    { url, headers: { A: "b" } },
  ],
  [{ httpUrl: url }, { url, transport: "http" }],
  [
    { type: "streamable-http", url },
    { url, transport: "http" },
  ],
  [
    { transport: "sse", url },
    { url, transport: "sse" },
  ],
  [
    { type: "http", url, command: "x", env: {} },
    { url, transport: "http" },
  ],
  [
    { url, oauth: { clientId: "i", enabled: true } },
    { url, oauth: { clientId: "i" } },
  ],
])("%j is an upstream wherever it stands", (entry, upstream) => {
  for (const file of [{ mcpServers: { a: entry } }, { servers: { a: entry } }, { a: entry }]) {
    expect(load(file).servers.map((server) => server.upstream)).toEqual([upstream]);
  }
});

test.each([
  [
    { includeTools: ["a"], excludeTools: ["b"] },
    { allow: ["a"], deny: ["z", "b"] },
  ],
  [
    { enabled_tools: [], disabled_tools: ["b"] },
    { allow: [], deny: ["z", "b"] },
  ],
  [
    { tools: ["*"], disabledTools: ["b"], deny: ["c"], used: ["d"] },
    { allow: ["*"], deny: ["z", "b", "c"], used: ["d"] },
  ],
])("the filters %j are honoured", (filters, settings) => {
  const config = load({ $defaults: { deny: ["z"] }, mcpServers: { a: { command: "x", ...filters } } });
  expect(config).toMatchObject({ servers: [settings], warnings: [] });
});

test("disabled and enabled are honoured", () => {
  const servers = { a: { url, disabled: true }, b: { url, enabled: false }, c: { url, enabled: true } };
  expect(load({ servers })).toMatchObject({ servers: [{ name: "c" }], disabled: ["a", "b"] });
});

test("other keys only warn in a host's file, but not in ours", () => {
  const a = { command: "x", autoApprove: [], colour: "red" };
  const config = load({ theme: "dark", $version: 2, mcpServers: { a } });
  expect(names(config)).toEqual(["a"]);
  expect(config.warnings).toEqual([
    expect.stringContaining('c.json:2: ignored at the top level: "theme", "$version"'),
    expect.stringContaining('c.json:7: "autoApprove" of server "a" is ignored'),
    expect.stringContaining('"colour"'),
  ]);
  expect(load({ a }).broken[0].problem).toContain('unknown key "colour"');
});

test.each([
  [{ command: "x", excludeTool: ["a"] }, 'did you mean "excludeTools"'],
  [{ command: "x", excludeTools: "a" }, '"excludeTools" must be a list'],
  [{ command: "x", allow: ["a"], includeTools: ["b"] }, "keep one"],
  [{ command: "x", enabled: "false" }, "true or false"],
  [{ command: "x", url }, "not both"],
  [{ type: "ws", url }, '"type" must be'],
  [{ type: "sse", transport: "http", url }, "contradicts"],
  [{ type: "stdio", url }, "command"],
])("%j is not guessed at", (a, cause) => {
  expect(load({ mcpServers: { a } }).broken).toEqual([{ name: "a", problem: expect.stringContaining(cause) }]);
});

test("this gateway on this same config is skipped, however it is started", () => {
  const folder = newFolder();
  const file = join(folder, "facade.servers.json");
  const link = join(newFolder(), "link");
  symlinkSync(folder, link, "junction");
  vi.stubEnv("CONFIG_DIR", folder);
  const mcpServers = {
    facade: { command: "mcp-facade", args: ["--config", file] },
    inline: { command: "node", args: ["/opt/x/dist/facade.cjs", "--config=${CONFIG_DIR}/facade.servers.json"] },
    byEnv: { command: "bun", args: ["run", "src/facade.ts"], env: { MCP_FACADE_CONFIG: file } },
    byHome: { command: "cmd", args: ["/c", "mcp-facade.cmd"], env: { MCP_FACADE_HOME: folder } },
    linked: { command: "/usr/bin/mcp-facade", args: ["--config", join(link, "facade.servers.json")] },
    relative: { command: "mcp-facade", args: ["--config", "facade.servers.json"] },
    otherConfig: { command: "mcp-facade", args: ["--config", write(join(folder, "other.json"), {})] },
    otherProgram: { command: "npx", args: ["-y", "files", "/src/mcp-facade", "--config", file] },
  };
  const config = loadConfig(write(file, { mcpServers }), testOrigin());
  expect([names(config), config.broken, config.warnings]).toEqual([["otherConfig", "otherProgram"], [], []]);
  expect(config.facade.allow).toBeUndefined();
});
