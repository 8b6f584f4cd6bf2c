import { lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { run, startHost } from "../support/host.ts";
import { listen, mockHttp } from "../support/mock-http.ts";
import { FACADE, tool } from "../support/sandbox.ts";
import { FILES, machine, moved, reasons, TOKEN } from "./machine.ts";

const CLAUDE = FILES["claude-code"];
const posix = test.skipIf(process.platform === "win32");

test("with no terminal and no --yes it shows the plan, starts nothing and changes nothing", async () => {
  const box = machine();
  const mock = box.mock();
  box.write(CLAUDE, { mcpServers: { a: { ...mock.upstream, env: { API_TOKEN: TOKEN } } } });
  const before = box.snapshot();
  const { status, stdout } = await run(box, ["import"], { input: "y\n" });
  expect(status).toBe(0);
  expect(stdout).toMatch(/move +a +1 secret[\s\S]*add --yes/);
  expect(stdout).not.toContain(TOKEN);
  expect(box.snapshot()).toEqual(before);
  expect(mock.pids()).toEqual([]);
});

test("the same server is added once, namesakes both, and no host gains one", async () => {
  const box = machine();
  const [shared, first, second] = [box.server(), box.server(), box.server()];
  box.write(CLAUDE, { mcpServers: { shared: { type: "stdio", ...shared, env: {} }, db: first, "a, b": box.server() } });
  box.write(FILES.cursor, { mcpServers: { alias: shared, DB: second, off: { ...first, disabled: true } } });
  await box.import();
  expect(box.config()).toMatchObject({
    $defaults: { maxResultChars: 40_000 },
    facade: { used: ["read", "result"] },
    off: { disabled: true },
  });
  expect([box.served(CLAUDE), box.served(FILES.cursor)]).toEqual(["shared,db,a-b", "shared,DB-cursor"]);

  await box.undo("--host", "cursor");
  expect(Object.keys(box.config())).toEqual(["$defaults", "facade", "$profiles", "shared", "db", "a-b"]);
});

test("a later import joins the entries that are there, and undo takes both back", async () => {
  const box = machine();
  const shared = { ...box.server(), env: { API_TOKEN: TOKEN } };
  box.write("facade-home/facade.servers.json", '{\n  // mine\n  "t": { "upstream": { "builtin": "toolbox" } }\n}\n');
  box.write(FILES.codex, stringify({ mcp_servers: { shared } }));
  await box.import();
  box.write(CLAUDE, { mcpServers: { shared } });
  box.write(FILES.codex, box.read(FILES.codex) + stringify({ mcp_servers: { late: box.server() } }));
  await box.import();
  expect(Object.keys(box.config())).toEqual(["t", "$profiles", "shared", "late"]);
  expect(box.config().shared.upstream).toMatchObject({
    inheritEnv: true,
    env: { API_TOKEN: "${secret:SHARED_API_TOKEN}" },
  });
  expect(box.served(FILES.codex)).toBe("t,shared,late");

  await box.undo();
  expect(Object.keys(parseToml(box.read(FILES.codex)).mcp_servers).sort()).toEqual(["late", "shared"]);
  expect(box.read("facade-home/facade.servers.json")).toBe(
    '{\n  // mine\n  "t": { "upstream": { "builtin": "toolbox" } }\n}\n',
  );
});

test("a gateway that served everything is held to what it had, even in a host that was not chosen", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { facade: { command: process.execPath, args: [FACADE] } } });
  box.write(FILES.cursor, { mcpServers: { a: box.server() } });
  await box.import(["--host", "cursor"]);
  expect(box.served(CLAUDE)).toBe("t");
  expect(box.config().t).toEqual({ upstream: { builtin: "toolbox" }, profiles: ["claude-code"] });
});

test("a denied tool stays out of reach, also one that the host spells another way", async () => {
  const box = machine();
  const mock = box.mock({ tools: [tool("echo"), tool("drop.table"), tool("count")] });
  box.write(CLAUDE, { mcpServers: { db: mock.upstream } });
  box.write(".claude/settings.json", {
    permissions: { deny: ["mcp__db__drop_table", "mcp__db__cou*"], allow: ["mcp__db"] },
  });
  await box.import();
  const host = await startHost(box);
  for (const name of ["drop.table", "count", "echo"]) await host.call(`db__${name}`);
  expect(mock.calls().map(({ name }) => name)).toEqual(["echo"]);
  const { allow, deny } = box.json(".claude/settings.json").permissions;
  expect([allow.filter((rule) => rule.includes("db")), deny.length]).toEqual([["mcp__facade__db__echo"], 2]);
});

test("Codex's folder, variables, time-outs, filters and approvals are carried over", async () => {
  const box = machine();
  const web = await mockHttp({ tools: [tool("echo")] });
  const local = {
    ...box.server(),
    cwd: box.dir,
    env_vars: ["OUTER"],
    startup_timeout_sec: 90,
    tool_timeout_sec: 900,
    enabled_tools: ["env", "echo"],
    disabled_tools: ["echo"],
    tools: { env: { approval_mode: "prompt" } },
  };
  box.write(
    FILES.codex,
    stringify({ mcp_servers: { local, web: { url: web.url, bearer_token_env_var: "WEB_TOKEN" } } }),
  );
  await box.import([], { WEB_TOKEN: TOKEN });
  expect(box.config().local).toEqual({
    upstream: { command: local.command, args: local.args, cwd: box.dir, inheritEnv: ["OUTER"] },
    startTimeoutMs: 90_000,
    callTimeoutMs: 900_000,
    allow: ["env", "echo"],
    deny: ["echo"],
    confirm: ["env"],
    profiles: ["codex"],
  });
  expect(box.config().web.upstream).toEqual({ url: web.url, headers: { Authorization: "Bearer ${WEB_TOKEN}" } });
  expect(parseToml(box.read(FILES.codex)).mcp_servers.facade).toMatchObject({
    env_vars: ["OUTER", "WEB_TOKEN"],
    tool_timeout_sec: 990,
  });
});

test("a server that fails or wants a login stays, with the cause and no secret", async () => {
  const box = machine();
  const guarded = await listen((_request, response) => response.writeHead(401, { "www-authenticate": "Bearer" }).end());
  const broken = { ...box.server({ exitAtStart: "bad key" }), env: { API_TOKEN: TOKEN } };
  box.write(CLAUDE, { mcpServers: { good: box.server(), broken, guarded: { type: "http", url: guarded.origin } } });
  const { report, stdout, stderr } = await box.import();
  expect(reasons(report)).toEqual({
    broken: expect.stringMatching(/\.claude\.json:\d+: it does not answer[\s\S]*bad key/),
    guarded: expect.stringContaining("needs a login"),
  });
  expect(stdout + stderr).not.toContain(TOKEN);
  expect(Object.keys(box.json(CLAUDE).mcpServers)).toEqual(["broken", "guarded", "facade"]);
  expect(Object.keys(box.config())).toEqual(["$defaults", "facade", "$profiles", "good"]);
});

test("what a host saves while the servers are tried is kept", async () => {
  const box = machine();
  const same = box.server();
  const saved = box.write("saved.json", { history: 1, mcpServers: { same, edited: { command: "newer" } } });
  const script = box.write("save.cjs", `require("fs").copyFileSync(${JSON.stringify(saved)}, ".claude.json")`);
  const { command, args } = box.server();
  box.write(CLAUDE, { mcpServers: { same, edited: { command, args: ["--require", script, ...args] } } });
  const { report } = await box.import();
  expect(reasons(report)).toEqual({ edited: expect.stringContaining("changed while") });
  expect(box.json(CLAUDE)).toEqual({
    history: 1,
    mcpServers: { edited: { command: "newer" }, facade: expect.anything() },
  });
  expect(box.served(CLAUDE)).toBe("same");
});

test("if the config cannot be written, no host loses a server", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { a: box.server() } });
  const before = box.read(CLAUDE);
  const { status } = await box.import(["--config", join(box.write("a-file", ""), "config.json")]);
  expect(status).toBe(1);
  expect(box.read(CLAUDE)).toBe(before);
});

test("undo keeps the edits made since, to the host and to the config", async () => {
  const box = machine();
  const [a, b] = [box.server(), { ...box.server(), env: { API_TOKEN: TOKEN } }];
  box.write(CLAUDE, { mcpServers: { a, b } });
  await box.import();
  const { facade } = box.json(CLAUDE).mcpServers;
  const args = [...facade.args, "--only", "a,b,mine"];
  box.write(CLAUDE, { theme: "dark", mcpServers: { facade: { ...facade, args }, a: { command: "newer" } } });
  box.configure({
    ...box.config(),
    b: { ...box.config().b, used: ["env"] },
    mine: { upstream: a, profiles: ["claude-code"] },
  });
  const { report } = await box.undo();
  expect(box.json(CLAUDE)).toEqual({
    theme: "dark",
    mcpServers: { facade: { ...facade, args: args.with(-1, "mine") }, a: { command: "newer" }, b },
  });
  expect(Object.keys(box.config())).toEqual(["$defaults", "facade", "$profiles", "b", "mine"]);
  expect(box.read("facade-home/secrets.json")).toContain(TOKEN);
  expect(report.notes).toHaveLength(2);
});

posix("a link stays a link, and secrets and backups are the owner's alone", async () => {
  const box = machine();
  symlinkSync(
    box.write("dotfiles/claude.json", { mcpServers: { a: { ...box.server(), env: { KEY: TOKEN } } } }),
    join(box.dir, CLAUDE),
  );
  await box.import();
  expect(lstatSync(join(box.dir, CLAUDE)).isSymbolicLink()).toBe(true);
  expect(box.served("dotfiles/claude.json")).toBe("a");
  const [backup] = readdirSync(join(box.home, "import/backups"));
  for (const file of ["secrets.json", `import/backups/${backup}`])
    expect(statSync(join(box.home, file)).mode & 0o77).toBe(0);
});

test("--from takes any file, and a broken file costs only its own host", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { a: box.server() } });
  box.write(FILES.codex, `token = ${TOKEN}`);
  const other = box.write("other.json", { mcpServers: { b: box.server(), c: { command: "${X}" } } });
  expect(moved((await box.import(["--from", other])).report)).toEqual(["b"]);
  const { status, report, stderr } = await box.import();
  expect([status, moved(report)]).toEqual([1, ["a"]]);
  expect(stderr).toMatch(/config\.toml:1:/);
  expect(stderr).not.toContain(TOKEN);
  expect((await run(box, ["import", "--host", "emacs"])).status).toBe(2);
});

test("undo leaves a secret that another config still needs", async () => {
  const box = machine();
  const mcpServers = { a: { ...box.server(), env: { API_TOKEN: TOKEN } } };
  box.write(CLAUDE, { mcpServers });
  await box.import(["--host", "claude-code", "--config", "first.json"]);
  box.write(FILES.cursor, { mcpServers });
  await box.import(["--host", "cursor", "--config", "second.json"]);
  await box.undo("--host", "claude-code");
  expect(box.has("first.json")).toBe(false);
  expect(box.read("facade-home/secrets.json")).toContain(TOKEN);
});

test("a server is tried under the $defaults that it will run under", async () => {
  const box = machine();
  box.configure({ $defaults: { startTimeoutMs: 1 } });
  box.write(CLAUDE, { mcpServers: { a: box.server({ hang: ["initialize"] }) } });
  expect(reasons((await box.import()).report).a).toContain("does not answer");
});

test("a denied tool stays denied where its server joins an entry that has only the host's spelling", async () => {
  const box = machine();
  const a = box.server({ tools: [tool("db.drop"), tool("db.wipe")] });
  box.configure({ a: { upstream: a, deny: ["db_drop"], confirm: ["db_wipe"] } });
  box.write(CLAUDE, { mcpServers: { a } });
  box.write(".claude/settings.json", { permissions: { deny: ["mcp__a__db_drop"], ask: ["mcp__a__db_wipe"] } });
  expect(moved((await box.import()).report)).toEqual(["a"]);
  expect((await run(box, ["call", "a__db.drop"])).stderr).toContain("not allowed");
  expect((await run(box, ["call", "a__db.wipe"])).stderr).toContain("could not be asked");
});

test("a tool that Gemini CLI excludes as server__tool stays denied when its server is renamed", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { db: box.server() } });
  box.write(FILES.gemini, { mcpServers: { db: box.server() }, tools: { exclude: ["db__echo"] } });
  expect(moved((await box.import()).report)).toEqual(["db", "db-gemini"]);
  expect((await run(box, ["call", "db-gemini__echo"])).stderr).toContain("not allowed");
});

test("a folder in place of a host's file is named", async () => {
  const box = machine();
  box.write(`${FILES.cursor}/inside`, "");
  const { status, stderr } = await box.plan();
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("mcp.json: not a regular file") });
});
