import { join } from "node:path";
import { parse as parseToml, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { startHost } from "../support/host.ts";
import { tool } from "../support/sandbox.ts";
import { FILES, machine } from "./machine.ts";

const OWN = ["discover", "describe", "facade__result"];
const SETTINGS = ".claude/settings.json";
const tools = [tool("echo"), tool("get.Rows"), tool("drop")];
const keys = (names, value) => Object.fromEntries(names.map((name) => [name, value]));
const outside = (box) => Object.entries(box.snapshot()).filter(([name]) => !name.startsWith("facade-home"));

// Each: the files with a rule that approves db's echo, where the rules are afterwards, and how a tool is written there.
const CASES = {
  "Claude Code": [
    (db) => ({
      [FILES["claude-code"]]: { mcpServers: { db } },
      [SETTINGS]: { permissions: { allow: ["mcp__db__echo"] } },
    }),
    (box) => box.json(SETTINGS).permissions.allow,
    (name) => `mcp__facade__${name}`,
  ],
  "Cursor's editor": [
    (db) => ({ [FILES.cursor]: { mcpServers: { db } }, ".cursor/permissions.json": { mcpAllowlist: ["db:echo"] } }),
    (box) => box.json(".cursor/permissions.json").mcpAllowlist,
    (name) => `facade:${name}`,
  ],
  "Cursor's terminal": [
    (db) => ({
      [FILES.cursor]: { mcpServers: { db } },
      ".cursor/cli-config.json": { permissions: { allow: ["Mcp(db:echo)"] } },
    }),
    (box) => box.json(".cursor/cli-config.json").permissions.allow,
    (name) => `Mcp(facade:${name})`,
  ],
  "Gemini CLI": [
    (db) => ({ [FILES.gemini]: { mcpServers: { db: { ...db, trust: true, includeTools: ["echo"] } } } }),
    (box) => box.json(FILES.gemini).tools.allowed,
    (name) => `mcp_facade_${name}`,
  ],
  Windsurf: [
    (db) => ({ [FILES.windsurf]: { mcpServers: { db: { ...db, alwaysAllow: ["echo"] } } } }),
    (box) => box.json(FILES.windsurf).mcpServers.facade.alwaysAllow,
    (name) => name,
  ],
  Zed: [
    (db) => ({
      [FILES.zed]: {
        context_servers: { db },
        agent: { tool_permissions: { tools: keys(["mcp:db:echo"], { default: "allow" }) } },
      },
    }),
    (box) => Object.keys(box.json(FILES.zed).agent.tool_permissions.tools),
    (name) => `mcp:facade:${name}`,
  ],
  OpenCode: [
    ({ command, args }) => ({
      [FILES.opencode]: {
        mcp: { db: { type: "local", command: [command, ...args] } },
        permission: { "*": "ask", db_echo: "allow" },
      },
    }),
    (box) => Object.keys(box.json(FILES.opencode).permission).slice(1),
    (name) => `facade_${name}`,
  ],
};

test.each(Object.keys(CASES))("%s: an approved tool is listed and approved again, until undo", async (id) => {
  const [files, rulesIn, spell] = CASES[id];
  const box = machine();
  for (const [name, content] of Object.entries(files(box.server({ tools })))) box.write(name, content);
  const before = outside(box);
  const { report } = await box.import();
  const expected = ["db__echo", ...OWN].map(spell);
  expect(rulesIn(box)).toEqual(expected);
  expect(report.hosts[0].rules.flatMap(({ added }) => added)).toEqual(expected);
  expect(Object.values(box.config().$profiles)).toEqual([{ used: ["db__echo"] }]);
  await box.undo();
  expect(outside(box)).toEqual(before);
});

test("a whole server's approval leaves out what is asked about, and undo keeps the rules added since", async () => {
  const box = machine();
  const local = "app/.claude/settings.local.json";
  const mcpServers = { db: box.server({ tools }), call: box.server() };
  box.write(FILES["claude-code"], { projects: { [join(box.dir, "app")]: {} }, mcpServers });
  box.write(SETTINGS, { permissions: { ask: ["mcp__db__drop"] } });
  box.write(local, { permissions: { allow: ["mcp__db"] } });
  expect((await box.plan()).report.hosts[0].rules).toContainEqual(
    expect.objectContaining({ old: "mcp__db", added: ["mcp__facade__db__*"] }),
  );
  await box.import();
  const { allow } = box.json(local).permissions;
  expect(allow).toEqual(["mcp__facade__db__echo", "mcp__facade__db__get_rows"]);
  expect(box.json(SETTINGS).permissions.ask).toEqual(["mcp__facade__db__drop"]);
  expect(box.config().db.confirm).toEqual(["drop"]);

  box.write(local, { permissions: { allow: [...allow, "Bash(ls)"] } });
  box.write(SETTINGS, { ...box.json(SETTINGS), model: "a" });
  await box.undo();
  expect(box.json(local)).toEqual({ permissions: { allow: ["Bash(ls)", "mcp__db"] } });
  expect(box.json(SETTINGS)).toEqual({ permissions: { ask: ["mcp__db__drop"] }, model: "a" });
});

test("Codex's modes go to single tools of the gateway, and what it runs by annotation is listed", async () => {
  const box = machine();
  const modes = { drop: { approval_mode: "prompt" }, "get.Rows": { approval_mode: "auto" } };
  const db = { ...box.server({ tools }), default_tools_approval_mode: "approve", tools: modes };
  const annotations = { destructiveHint: false, openWorldHint: false };
  const notes = box.server({ tools: [tool("add", { annotations }), tool("send")] });
  box.write(FILES.codex, stringify({ mcp_servers: { db, notes } }));
  await box.import();
  const { facade } = parseToml(box.read(FILES.codex)).mcp_servers;
  expect(facade.default_tools_approval_mode).toBeUndefined();
  expect(facade.tools).toEqual({ db__drop: { approval_mode: "prompt" }, db__echo: { approval_mode: "approve" } });
  expect(box.config().$profiles.codex.used).toEqual(["db__drop", "db__echo", "notes__add"]);
});

test("the gateway's advice names the approved routes", async () => {
  const box = machine();
  box.configure({ $defaults: { maxResultChars: 1000 } });
  box.write(FILES["claude-code"], { mcpServers: { db: box.server({ tools: [tool("echo"), tool("get.Rows")] }) } });
  box.write(SETTINGS, { permissions: { allow: ["mcp__db__get_Rows"] } });
  await box.import();
  const host = await startHost(box, { args: ["--profile", "claude-code"] });
  const said = async (...call) => (await host.tool(...call)).content.map(({ text }) => text).join("\n");
  expect(await said("discover", { server: "db" })).toMatch(/run directly, as your tool db__get_rows\b/);
  expect(await said("describe", { tool: "db__get.Rows" })).toMatch(/run directly, as your tool db__get_rows\b/);
  expect(await said("describe", { tool: "db__echo" })).not.toContain("run directly");
  expect(await said("db__echo", { text: "x".repeat(5000) })).toContain('Read it with facade__result({"handle"');
});
