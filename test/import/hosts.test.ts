import { chmodSync, statSync } from "node:fs";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { jsonOf, startHost } from "../support/host.ts";
import { FACADE } from "../support/sandbox.ts";
import { FILES, machine, TOKEN } from "./machine.ts";

const q = JSON.stringify;

function jsonc(section, entry) {
  return `\uFEFF// my settings
{
\t"theme": "dark", /* keep me */
\t"${section}": {
\t\t// the one I use
\t\t"work": { // inside
\t\t\t${q(entry).slice(1, -1)},
\t\t},
\t},
\t"big": 12345678901234567890,
}
`.replaceAll("\n", "\r\n");
}

const common =
  (section, FROM, rest = {}) =>
  (server) =>
    jsonc(section, { ...rest, ...server, env: { API_TOKEN: TOKEN, FROM } });

// Each: the file, what FROM must come to with OUTER=outer, and whether the rest of the environment is passed.
const CASES = {
  "claude-code": [common("mcpServers", "${OUTER}-${UNSET:-x}-$OUTER", { type: "stdio" }), "outer-x-$OUTER", true],
  "claude-desktop": [common("mcpServers", "${OUTER} $${a} ${secret:b}"), "${OUTER} $${a} ${secret:b}", false],
  cursor: [common("mcpServers", "$${env:OUTER}"), "$outer", true],
  vscode: [common("servers", "${env:OUTER}", { type: "stdio", version: "1.0" }), "outer", true],
  gemini: [common("mcpServers", "$OUTER/${OUTER}/$1", { trust: false }), "outer/outer/$1", true],
  omp: [common("mcpServers", "${OUTER}-${UNSET:-x}", { type: "stdio" }), "outer-x", true],
  windsurf: [common("mcpServers", "${env:OUTER}", { disabled: false, disabledTools: [] }), "outer", true],
  zed: [
    ({ command, args }) =>
      jsonc("context_servers", {
        command: { path: command, args, env: { API_TOKEN: TOKEN, FROM: "~/x" } },
        settings: {},
      }),
    "~/x",
    true,
  ],
  opencode: [
    ({ command, args }) =>
      jsonc("mcp", {
        type: "local",
        enabled: true,
        command: [command, ...args],
        environment: { API_TOKEN: TOKEN, FROM: "{env:OUTER} ${x}" },
      }),
    "outer ${x}",
    true,
  ],
  codex: [
    ({ command, args }) =>
      `\uFEFF# my settings
theme = "dark" # keep me
big = 1234567890123456789
notes = """
[mcp_servers.work]
"""

# the one I use
[mcp_servers."work"] # inside
command = '${command}'
args = [
  ${args.map((arg) => q(arg)).join(",\n  ")},
]

[tui]
animations = false

[mcp_servers.work.env]
API_TOKEN = "${TOKEN}"
FROM = "\${OUTER}"
`.replaceAll("\n", "\r\n"),
    "${OUTER}",
    false,
  ],
};

function serversIn(box, id) {
  if (id === "codex") return parseToml(box.read(FILES.codex).slice(1), { integersAsBigInt: "asNeeded" }).mcp_servers;
  const { mcpServers, servers, context_servers, mcp } = box.json(FILES[id]);
  return mcpServers ?? servers ?? context_servers ?? mcp;
}

test.each(Object.keys(CASES))(
  "%s: a file with comments, trailing commas, a BOM and CRLF, there and back",
  async (id) => {
    const [write, from, inherits] = CASES[id];
    const box = machine();
    const original = write(box.server());
    const file = box.write(FILES[id], original);
    chmodSync(file, 0o640);
    const mode = statSync(file).mode;

    const { status, report, stdout, stderr } = await box.import(["--assume-on", id], { OUTER: "outer" });
    expect({ status, report }).toMatchObject({
      status: 0,
      report: { hosts: [{ host: id, moves: [{ name: "work" }], stays: [], cost: { before: { processes: 1 } } }] },
    });
    const rewritten = box.read(FILES[id]);
    expect(stdout + stderr + rewritten + box.read("facade-home/facade.servers.json")).not.toContain(TOKEN);
    for (const kept of ["my settings", "keep me", "the one I use", "1234567890123456789"])
      expect(rewritten).toContain(kept);
    expect(rewritten).toMatch(/^\uFEFF/);
    expect(rewritten).not.toMatch(/(?<!\r)\n/);
    expect(statSync(file).mode).toBe(mode);

    const { facade, ...others } = serversIn(box, id);
    expect(others).toEqual({});
    const [, script, ...args] = [facade.command, facade.args ?? []].flat();
    expect(script).toBe(FACADE);
    const { MCP_FACADE_HOME } = facade.env ?? facade.environment;
    const host = await startHost(
      { ...box, env: { MCP_FACADE_HOME } },
      { args, env: { OUTER: "outer", OUTER_KEY: "k" } },
    );
    const { env } = jsonOf(await host.call("work__env"));
    expect([env.API_TOKEN, env.FROM, "OUTER" in env]).toEqual([TOKEN, from, inherits]);
    expect("OUTER_KEY" in env).toBe(inherits && id !== "gemini");
    await host.close();

    const settled = box.snapshot();
    expect((await box.import([], { OUTER: "outer" })).report).toMatchObject({ applied: false, hosts: [] });
    expect(box.snapshot()).toEqual(settled);

    expect((await box.undo()).status).toBe(0);
    expect(box.read(FILES[id])).toBe(original);
    expect(box.has("facade-home/facade.servers.json")).toBe(false);
    expect(box.read("facade-home/secrets.json")).not.toContain(TOKEN);
  },
);

test.each(["cursor", "codex"])("%s: undo in an edited file brings an entry's own comments back", async (id) => {
  const box = machine();
  box.write(FILES[id], CASES[id][0](box.server()));
  await box.import(["--assume-on", id], { OUTER: "outer" });
  box.write(FILES[id], box.read(FILES[id]).replace("dark", "light"));
  await box.undo();
  expect(box.read(FILES[id])).toMatch(/light[\s\S]*inside\r\n/);
  expect(Object.keys(serversIn(box, id))).toEqual(["work"]);
});
