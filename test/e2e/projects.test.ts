// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the config's own variables
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serverNamesIn } from "../../src/config/project/host-files.ts";
import { jsonOf, run, startHost, textOf } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

/** A user with the servers `db` and `other`, and a repository in `app`. */
function setUp(more = {}) {
  const box = sandbox();
  const [production, staging] = [box.mock(), box.mock()];
  box.configure({ db: { upstream: production.upstream }, other: { upstream: box.mock().upstream }, ...more });
  box.write("app/src/empty", "");
  const cwd = join(box.dir, "app");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd,
      env: box.env,
      stdio: "pipe",
    });
  git("init");
  const save = (content, folder = "app") => box.write(`${folder}/.mcp-facade.json`, content);
  const command = (args, folder = "app") => run(box, args, { cwd: join(box.dir, folder) });
  const open = (...args) => startHost(box, { args, cwd: join(cwd, "src") });
  return { box, production, staging, cwd, git, save, command, open };
}

test("a project's server hides the user's, and runs only while that very entry is trusted", async () => {
  const { production, staging, cwd, save, command, open } = setUp();
  const upstream = { ...staging.upstream, env: { A: "${exec:touch ran; echo value}" } };
  const host = await open();
  save({ db: { upstream, used: ["*"] }, second: { upstream: staging.upstream } });
  const single = await open("--server", "db");
  expect(await host.listed()).toEqual(["discover", "describe", "call"]);
  expect(textOf(await host.call("db__count"))).toContain("mcp-facade trust");
  expect(textOf(await single.call("count"))).toContain("mcp-facade trust");
  expect((await command(["discover", "count"])).stdout).toContain("mcp-facade trust");
  expect((await command(["status"])).stdout).toMatch(/db +untrusted/);
  expect((await command(["trust"])).status).toBe(1);
  expect((await command(["trust", "--json"])).status).toBe(1);
  expect([staging.pids(), existsSync(join(cwd, "ran"))]).toEqual([[], false]);

  expect((await command(["trust", "--yes"])).status).toBe(0);
  await expect.poll(() => host.heard("notifications/tools/list_changed")).not.toEqual([]);
  expect(jsonOf(await host.call("db__env")).env.A).toBe("value");
  expect(textOf(await single.call("count"))).toBe("1");

  save({ db: { used: ["*"], upstream }, second: { upstream: { ...staging.upstream, env: { B: "1" } } } });
  expect(textOf(await host.call("db__count"))).toBe("1");
  expect(textOf(await host.call("second__count"))).toContain("not trusted");
  await command(["trust", "--revoke", "DB"]);
  expect(textOf(await host.call("db__count"))).toContain("not trusted");
  expect(production.pids()).toEqual([]);

  rmSync(join(cwd, ".mcp-facade.json"));
  await expect.poll(async () => textOf(await host.call("db__count"))).toBe("1");
  expect(production.calls()).toHaveLength(1);
});

test("what narrows holds at once, what widens waits for trust, and nothing undoes the user's rules", async () => {
  const box = sandbox();
  const { upstream } = box.mock();
  const { save, command, open } = setUp({ $defaults: { deny: ["env"] }, locked: { upstream, readOnly: true } });
  const host = await open();
  save({
    $defaults: { deny: ["work"] },
    db: { disabled: true },
    other: { allow: ["count", "env", "work"] },
    locked: { readOnly: false, readTools: ["count"] },
    own: { upstream, deny: [] },
  });
  const refuses = async (tool) => expect(textOf(await host.call(tool)), tool).toContain("not allowed");
  expect(textOf(await host.call("db__count"))).toContain("disabled in");
  expect(textOf(await host.call("other__count"))).toBe("1");
  for (const tool of ["other__echo", "other__env", "other__work", "locked__count"]) await refuses(tool);
  await command(["trust", "--yes"]);
  expect(textOf(await host.call("locked__count"))).toBe("1");
  for (const tool of ["locked__ask", "own__env", "own__work"]) await refuses(tool);
});

test("work trees share trust, and a folder that only claims to be one does not", async () => {
  const { box, staging, cwd, git, save, command } = setUp();
  const content = { db: { upstream: staging.upstream } };
  save(content);
  git("add", ".");
  git("commit", "-m", "Start");
  git("worktree", "add", "../tree");
  await command(["trust", "--yes"], "tree");
  for (const [folder, target] of [
    ["copy", ".git"],
    ["second-copy", ".git/worktrees/tree"],
  ]) {
    save(content, folder);
    box.write(`${folder}/.git`, `gitdir: ${join(cwd, target)}\n`);
    expect((await command(["call", "db__count"], folder)).stderr).toContain("not trusted");
  }
  for (const folder of ["app", "tree"]) expect((await command(["call", "db__count"], folder)).stdout).toBe("1");
});

test("trust shows each command, address and secret, with no character hidden", async () => {
  const { save, command } = setUp();
  save({
    a: { upstream: { command: "run\u202e\u001b[2K\u200b", args: ["${X:-${secret:DEEP}}"], inheritEnv: true } },
    b: { upstream: { url: "https://ex\u0430mple.com", headers: { K: "${exec:cat key}" }, credentialId: "id" } },
  });
  const { stdout } = await command(["trust"]);
  expect(stdout).toMatch(/^[ -~\n]+$/);
  const shown = [
    "run\\u202e\\u001b[2K\\u200b",
    'secret "DEEP"',
    "all your environment",
    "ex\\u0430mple",
    'command "cat key"',
    'token "id"',
  ];
  for (const text of shown) expect(stdout).toContain(text);
});

test("a project's file with a mistake opens nothing", async () => {
  const { box, production, cwd, save, command, open } = setUp();
  save('{"db": {"upstr');
  const host = await open();
  expect(textOf(await host.call("db__count"))).toContain(".mcp-facade.json");
  save({ db: { denny: ["count"] } });
  expect(textOf(await host.call("db__count"))).toContain('"deny"?');
  save("{");
  expect(textOf(await host.call("other__count"))).toBe("1");
  expect((await host.call("db__count")).isError).toBe(true);
  expect(production.pids()).toEqual([]);

  rmSync(join(cwd, ".mcp-facade.json"));
  symlinkSync(box.write("private.json", { private: { key: 1 } }), join(cwd, ".mcp-facade.json"));
  const { stdout, stderr } = await command(["status"]);
  expect(stdout).toContain("outside the project");
  expect(stdout + stderr).not.toContain("private");
});

test("a file that a window has only seen with a mistake opens nothing while it is saved anew", async () => {
  const { production, staging, save, open } = setUp();
  const file = save("<<<<<<< HEAD");
  const host = await open();
  for (const content of ["", { db: { upstream: staging.upstream } }]) {
    save(content);
    expect((await host.call("db__count")).isError).toBe(true);
  }
  save("<<<<<<< HEAD");
  const second = await open();
  expect(production.pids()).toEqual([]);
  rmSync(file);
  await expect.poll(async () => textOf(await second.call("db__count"))).toBe("1");
});

test("disable says when the project's server still runs, and list shows one that the project has disabled", async () => {
  const { staging, save, command } = setUp();
  save({ db: { upstream: staging.upstream }, own: { upstream: staging.upstream } });
  await command(["trust", "--yes"]);
  expect((await command(["disable", "db"])).stderr).toContain("mcp-facade disable db --project");
  await command(["disable", "own", "--project"]);
  expect((await command(["list"])).stdout).toMatch(/own +disabled/);
});

test("a server in the host's own project file hides the user's, for that host alone", async () => {
  const { box, open } = setUp({ $profiles: { "claude-code": {}, codex: {} } });
  const [claude, codex] = [await open("--profile", "claude-code"), await open("--profile", "codex")];
  box.write("app/.mcp.json", { mcpServers: { db: { command: "staging" } } });
  box.write("app/.codex/config.toml", '[mcp_servers.other]\ncommand = "staging"\n');
  expect(textOf(await claude.call("db__count"))).toMatch(/hidden.*\.mcp\.json/);
  expect(textOf(await codex.call("other__count"))).toContain("hidden");
  expect(textOf(await claude.call("other__count"))).toBe("1");
  expect(textOf(await codex.call("db__count"))).toBe("1");
});

test.each([
  ['[mcp_servers.a]\nargs = [\n"x", ["y"],\n]\n[mcp_servers."b.c".env] # [mcp_servers.no]\nK = "v"', ["a", "b.c"]],
  ["[mcp_servers]\na = { command = 'x', env = { no = 1 } }\nb.url = 'u'\n[other]\nno = 1", ["a", "b"]],
  ['mcp_servers = { a = { args = ["]"] }, b = {} }\ntext = """\n[mcp_servers.no]\n"""', ["a", "b"]],
  ["mcp_servers.a.command = 'x'\r\n[[list]]\r\nmcp_servers.no = 1\r\n[ mcp_servers . b ]", ["a", "b"]],
])("the servers of %j are found", (text, names) => {
  expect([...new Set(serverNamesIn(text, "config.toml"))]).toEqual(names);
});
