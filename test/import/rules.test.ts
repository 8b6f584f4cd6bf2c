import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { makePlan } from "../../src/import/plan.ts";
import { FILES, machine } from "./machine.ts";

const DB = { command: "db-server" };
const SERVERS = { db: DB, dbx: { command: "other-server" } };
const local = (name) => ({ type: "local", command: [name] });
const OPENCODE = { mcp: { db: local("db-server"), dbx: local("other-server") } };
const CODEX = '[mcp_servers.dbx]\ncommand = "other-server"\n[mcp_servers.db]\ncommand = "db-server"\n';
const claude = (files, rest = {}) => ({ [FILES["claude-code"]]: { mcpServers: SERVERS, ...rest }, ...files });
const host = (id, files, rest = {}) => ({ [FILES[id]]: { mcpServers: SERVERS, ...rest }, ...files });
const user = (settings) => claude({ ".claude/settings.json": settings });
const hook = (matcher) => user({ hooks: { PreToolUse: [{ matcher }] } });
const entry = (id, rest) => ({ [FILES[id]]: { mcpServers: { ...SERVERS, db: { ...DB, ...rest } } } });

function planFor(files, options = {}) {
  const box = machine();
  for (const [name, content] of Object.entries({ "app/README": "", ...files })) box.write(name, content);
  return makePlan({ hosts: [], dropsApprovals: false, ...options }, box.origin(join(box.dir, "app"))).hosts[0];
}

test.each([
  ["a denied server", user({ permissions: { deny: ["Bash", "mcp__db"] } }), "settings.json:5: this rule denies"],
  ["a server denied by a glob", user({ permissions: { deny: ["mcp__db__*"] } }), "denies the whole"],
  ["a denied command", user({ deniedMcpServers: [{ serverCommand: ["db-server"] }] }), "denies the whole"],
  ["a hook", hook("Edit|mcp__db__.*"), "settings.json:5: this names it"],
  ["a hook with alternatives", hook("mcp__(mail|db)__.*"), "names it"],
  ["an agent file", claude({ ".claude/agents/a/b.md": "---\ntools: Read, mcp__db__query\n---" }), "b.md:2:"],
  ["an agent's list of servers", claude({ "app/.claude/agents/b.md": "mcpServers:\n  - db\n" }), "b.md:2:"],
  [
    "a project's rule",
    claude({ "app/.claude/settings.json": { permissions: { ask: ["mcp__db__drop"] } } }),
    "ask rule",
  ],
  [
    "a project's approval",
    claude({ "app/.claude/settings.json": { permissions: { allow: ["mcp__db__x"] } } }),
    "--drop-approvals",
  ],
  ["an alias", claude({ ".zshrc": "alias c='claude --disallowedTools mcp__db__drop'" }), ".zshrc:1: this names it"],
  [
    "an alias of Codex",
    { [FILES.codex]: CODEX, ".bashrc": "alias c='codex -c mcp_servers.db.enabled=false'" },
    ".bashrc:1:",
  ],
  [
    "a profile's file in Codex",
    { [FILES.codex]: CODEX, ".codex/safe.config.toml": "[mcp_servers.db]\nenabled = false" },
    "safe.config.toml:1:",
  ],
  ["a project's switch", claude({}, { projects: { "/gone": { disabledMcpServers: ["db"] } } }), "switched off"],
  ["a project's namesake", claude({ "app/.mcp.json": { mcpServers: { db: DB } } }), ".mcp.json:3:"],
  [
    "envFrom",
    claude({ "facade-home/facade.servers.json": { x: { upstream: { command: "x", envFrom: "claude:db" } } } }),
    "envFrom",
  ],
  ["an unknown key", entry("claude-code", { headersHelper: "x" }), '"headersHelper"'],
  ["a relative command", entry("cursor", { command: "./run" }), "relative"],
  ["an editor's variable", entry("cursor", { args: ["${workspaceFolder}"] }), "${workspaceFolder}"],
  ["a Cursor rule", host("cursor", { ".cursor/cli-config.json": { permissions: { deny: ["Mcp(db:*)"] } } }), "denies"],
  ["Gemini's exclusions", host("gemini", {}, { mcp: { excluded: ["DB"] } }), "excluded"],
  [
    "Gemini's switch",
    host("gemini", { ".gemini/mcp-server-enablement.json": { db: { enabled: false } } }),
    "switched off",
  ],
  [
    "Gemini's policy",
    host("gemini", { ".gemini/policies/a.toml": '[[rule]]\ntoolName = "a"\n[[rule]]\nmcpName = "db"' }),
    "a.toml:4:",
  ],
  [
    "a VS Code agent",
    { [FILES.vscode]: { servers: SERVERS }, "app/.github/agents/a.md": "tools: ['db/*']" },
    "a.md:1:",
  ],
  ["a Codex profile", { [FILES.codex]: `${CODEX}[profiles.p.mcp_servers.db]\nenabled = false` }, "config.toml:5:"],
  [
    "a policy in Gemini's adminPolicyPaths",
    host("gemini", { "p/a.toml": '[[rule]]\nmcpName = "db"' }, { adminPolicyPaths: ["~/p"] }),
    "a.toml:2:",
  ],
  [
    "an exception to Codex's questions",
    { [FILES.codex]: `${CODEX}default_tools_approval_mode = "prompt"\ntools.a.approval_mode = "approve"` },
    "all but some",
  ],
  [
    "a rule in omp's settings",
    host("omp", { ".omp/agent/config.yml": "tools:\n  approval:\n    mcp__db_drop: deny" }),
    "config.yml:3:",
  ],
  ["a server that omp replaces", entry("omp", { args: ["@playwright/mcp"] }), "tool of its own"],
  ["a Codex approval mode", { [FILES.codex]: `${CODEX}default_tools_approval_mode = "writes"` }, "config.toml:3:"],
  [
    "a question in OpenCode",
    { [FILES.opencode]: { ...OPENCODE, permission: { "*": "allow", "db_*": "ask" } } },
    "cannot ask",
  ],
  [
    "an OpenCode agent",
    { [FILES.opencode]: { ...OPENCODE, agent: { a: { tools: { db_drop: false } } } } },
    "deny rule",
  ],
  [
    "a Zed profile",
    { [FILES.zed]: { context_servers: SERVERS, agent: { profiles: { p: { context_servers: { db: {} } } } } } },
    "profile",
  ],
])("%s keeps that server, and no other", (_what, files, reason) => {
  const { moves, stays } = planFor(files);
  expect(stays).toEqual([{ name: "db", reason: expect.stringContaining(reason) }]);
  expect(moves.map(({ as }) => as)).toEqual(["dbx"]);
});

test.each([
  ["an allow list", user({ allowedMcpServers: [{ serverName: "db" }] })],
  ["a rule for a tool of any server", user({ permissions: { deny: ["mcp__*__delete*"] } })],
  ["a hook for a tool of any server", hook("mcp__.*__write.*")],
  ["settings that cannot be read", user('{"permissions": {"deny": ["mcp__db"')],
  [
    "a hook on every MCP call",
    host("cursor", { ".cursor/hooks.json": { hooks: { beforeMCPExecution: [{ command: "x" }] } } }),
  ],
  ["Gemini's allow list", host("gemini", {}, { mcp: { allowed: ["db"] } })],
  [
    "a Gemini policy by annotation",
    host("gemini", {
      ".gemini/policies/a.toml": '[[rule]]\ntoolAnnotations.destructiveHint = true\ndecision = "ask_user"',
    }),
  ],
  ["another server called facade", claude({}, { mcpServers: { ...SERVERS, facade: DB } })],
  ["servers in one inline table", { [FILES.codex]: 'mcp_servers = { db = { command = "x" } }' }],
])("%s keeps every server", (_what, files) => {
  const { moves, stays } = planFor(files);
  expect(moves).toEqual([]);
  expect(stays.map(({ name }) => name)).toContain("db");
});

test.each([
  [
    user({ permissions: { deny: ["mcp__db__drop*"], ask: ["mcp__db__put", "mcp__*"] } }),
    { deny: ["drop*"], confirm: ["put"] },
  ],
  [user({ permissions: { ask: ["mcp__db"] } }), { confirm: ["*"] }],
  [user({ permissions: { allow: ["mcp__db"] } }), {}],
  [hook("mcp__.*"), {}],
  [claude({ ".claude/skills/hooks/SKILL.md": "---\nname: hooks\n---\nFor example, `mcp__.*__delete.*`" }), {}],
  [host("cursor", { ".cursor/cli-config.json": { permissions: { deny: ["Mcp(db:drop)"] } } }), { deny: ["drop"] }],
  [
    entry("gemini", { includeTools: [], excludeTools: ["drop"], timeout: 5 }),
    { allow: [], deny: ["drop"], callTimeoutMs: 5 },
  ],
  [{ [FILES.opencode]: { ...OPENCODE, tools: { db_drop: false } } }, { deny: ["drop"] }],
  [
    {
      [FILES.zed]: {
        context_servers: SERVERS,
        agent: { tool_permissions: { tools: { "mcp:db:drop": { default: "deny" } } } },
      },
    },
    { deny: ["drop"] },
  ],
])("rules that the gateway can enforce are carried over: %#", (files, settings) => {
  const [db, other] = planFor(files).moves;
  expect(db.entry).toEqual({ upstream: expect.anything(), ...settings });
  expect(Object.keys(other.entry)).toEqual(["upstream"]);
});

test("--drop-approvals moves a server that a project only approves, and project servers are listed", () => {
  const files = claude({
    "app/.claude/settings.json": { permissions: { allow: ["mcp__db"] } },
    "app/.mcp.json": { mcpServers: { own: DB } },
  });
  const { moves, inProjects } = planFor(files, { dropsApprovals: true });
  expect(moves.map(({ as }) => as)).toEqual(["db", "dbx"]);
  expect(inProjects.map(({ key }) => key)).toEqual(["own"]);
});

test.each([
  [
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    "etc/defaults.json",
    host("gemini", { "etc/defaults.json": { mcp: { excluded: ["db"] } } }),
  ],
  ["ProgramData", "data", { [FILES.codex]: CODEX, "data/OpenAI/Codex/requirements.toml": "[mcp_servers.dbx]" }],
])("an administrator's file is found by %s", (variable, path, files) => {
  const box = machine();
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const origin = { ...box.origin(), env: { ...box.env, [variable]: join(box.dir, path) } };
  const [{ stays }] = makePlan({ hosts: [], dropsApprovals: false }, origin).hosts;
  expect(stays).toContainEqual({ name: "db", reason: expect.stringContaining(join(box.dir, path)) });
});

test.each(["PATH", "Path"])("a %s in VS Code adds to the host's, as it did", (key) => {
  const { moves } = planFor({ [FILES.vscode]: { servers: { db: { ...DB, env: { [key]: "/opt/db" } } } } });
  expect(moves[0].entry.upstream.env).toEqual({ PATH: `\${PATH}${delimiter}/opt/db` });
});

test("a plan follows the folder and environment of its origin", () => {
  const box = machine();
  const file = box.write("app/agent/.gemini/settings.json", { mcpServers: { db: { ...DB, args: ["$ONLY_HERE"] } } });
  const origin = box.origin(join(box.dir, "app"));
  const env = { ...origin.env, GEMINI_CLI_HOME: "agent", ONLY_HERE: "1" };
  expect(makePlan({ hosts: [], dropsApprovals: false }, { ...origin, env }).hosts).toMatchObject([
    { document: { file }, moves: [{ as: "db", variables: ["ONLY_HERE"] }] },
  ]);
});
