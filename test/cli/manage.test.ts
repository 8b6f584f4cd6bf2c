import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { machine, TOKEN } from "../import/machine.ts";
import { run, startHost, textOf } from "../support/host.ts";
import { tool } from "../support/sandbox.ts";
import { loggedIn, withOAuth } from "../upstreams/auth/oauth-setup.ts";

const CONFIG = "facade-home/facade.servers.json";
const wordsOf = ({ command, args }) => ["--", command, ...args];
const secretsOf = (box) => box.json("facade-home/secrets.json").secrets;
const json = async (box, args, options) => {
  const [command, ...rest] = args;
  const { status, stdout } = await run(box, [command, "--json", ...rest], options);
  return { status, ...JSON.parse(stdout) };
};

test("an open window follows add, a new secret, disable, enable and remove, and comments stay", async () => {
  const box = machine();
  const before = '{\n  // Mine.\n  "$defaults": { "deny": [] } // Too.\n}\n';
  box.write(CONFIG, before);
  const host = await startHost(box);
  const tokenSeen = async () => JSON.parse((await host.call("db__env")).content[0].text).env.API_TOKEN;
  const isServed = async () => !(await host.call("db__env").catch(() => ({ isError: true }))).isError;

  const added = await json(box, ["add", "db", "-e", `API_TOKEN=${TOKEN}`, "MODE=a=b", ...wordsOf(box.server())]);
  expect(added.servers).toEqual([{ name: "db", tools: 3, secrets: ["DB_API_TOKEN"], needsLogin: false }]);
  expect(box.config().db.upstream.env).toEqual({ API_TOKEN: "${secret:DB_API_TOKEN}", MODE: "a=b" });
  expect(await tokenSeen()).toBe(TOKEN);

  const set = await json(box, ["secret", "set", "DB_API_TOKEN"], { input: "a-rotated-${value}\r\n" });
  expect(set).toMatchObject({ replaced: true, usedBy: ["db"] });
  expect(await tokenSeen()).toBe("a-rotated-${value}");

  await run(box, ["disable", "DB"]);
  expect(await isServed()).toBe(false);
  await run(box, ["enable", "db"]);
  expect(await isServed()).toBe(true);
  expect(await json(box, ["remove", "db"])).toMatchObject({ status: 0, secrets: ["DB_API_TOKEN"] });
  expect([await isServed(), secretsOf(box), box.read(CONFIG)]).toEqual([false, {}, before]);
});

test("a server that fails, a taken name or a placeholder writes nothing, and shows no secret", async () => {
  const box = machine();
  box.configure({ db: { upstream: box.server() } });
  const before = box.read(CONFIG);
  const dying = box.mock({ exitAtStart: "refused" }).upstream;
  for (const [args, cause] of [
    [["x", "-e", `API_TOKEN=${TOKEN}`, ...wordsOf(dying)], "refused ***"],
    [["DB", ...wordsOf(box.server())], "already has"],
    [["x", "-e", "KEY=<YOUR_KEY>", ...wordsOf(box.server())], "placeholder <YOUR_KEY>"],
    [["x", "npx", "-y", "server"], "put -- before"],
  ]) {
    const { status, stderr } = await run(box, ["add", ...args]);
    expect([status > 0, stderr]).toEqual([true, expect.stringContaining(cause)]);
  }
  expect([box.read(CONFIG), box.has("facade-home/secrets.json")]).toEqual([before, false]);
});

test("commands that run at once lose no edit", async () => {
  const box = machine();
  const names = ["a", "b", "c", "d"];
  await Promise.all(
    names.flatMap((name) => [
      run(box, ["add", name, "--no-try", "-e", `TOKEN=${TOKEN}${name}`, "--", "program"]),
      run(box, ["secret", "set", name], { input: name }),
    ]),
  );
  expect(Object.keys(box.config())).toEqual(expect.arrayContaining([...names, "t"]));
  expect(Object.keys(secretsOf(box))).toHaveLength(8);
});

test("remove keeps what the user made and what another file needs", async () => {
  const box = machine();
  const cwd = join(box.dir, "repo");
  mkdirSync(join(cwd, ".git"), { recursive: true });
  box.configure({ $profiles: { ci: { used: ["db__env", "other__x"], deny: ["db__*"] } } });
  await run(box, ["secret", "set", "MINE"], { input: "my-own-value" });
  const add = ["add", "db", "--no-try", "-e", `DB_TOKEN=${TOKEN}`];
  await run(box, [...add, "-e", "B=${secret:MINE}", "--", "program"]);
  await run(box, [...add, "--project", "--", "program"], { cwd });
  expect((await json(box, ["list"], { cwd })).servers).toMatchObject([{ state: "enabled", scope: "project" }]);

  expect(await json(box, ["remove", "db"])).toMatchObject({ secrets: [], rules: ["db__env"] });
  expect(box.config()).toEqual({ $profiles: { ci: { used: ["other__x"], deny: ["db__*"] } } });
  expect(await json(box, ["remove", "db", "--project"], { cwd })).toMatchObject({ secrets: ["DB_TOKEN"] });
  expect(Object.keys(secretsOf(box))).toEqual(["MINE"]);
});

test("add says that a login is needed, and remove deletes the login of a disabled server too", async () => {
  const fresh = await withOAuth();
  const { url } = JSON.parse(readFileSync(join(fresh.box.home, "facade.servers.json"), "utf8")).remote.upstream;
  expect(await json(fresh.box, ["add", "second", url])).toMatchObject({ status: 0, servers: [{ needsLogin: true }] });

  const { box } = await loggedIn();
  await run(box, ["disable", "remote"]);
  expect(await json(box, ["remove", "remote"])).toMatchObject({ login: true });
  const tokens = join(box.home, "tokens");
  for (const name of existsSync(tokens) ? readdirSync(tokens) : [])
    expect(readFileSync(join(tokens, name), "utf8")).not.toContain("accessToken");
});

test("a server is switched for one profile or project, and a host that serves it alone keeps it", async () => {
  const box = machine();
  box.configure({ $profiles: { a: {}, b: {} }, db: { upstream: box.server() } });
  await run(box, ["disable", "db", "--profile", "a"]);
  expect(box.config().db.profiles).toEqual(["b"]);
  await run(box, ["disable", "db", "--project"]);
  expect([box.json(".mcp-facade.json"), box.config().db.disabled]).toEqual([{ db: { disabled: true } }, undefined]);
  await run(box, ["enable", "db", "--project"]);
  expect(box.json(".mcp-facade.json")).toEqual({});

  box.write(".claude.json", { mcpServers: { db: { command: "mcp-facade", args: ["--server", "db"] } } });
  expect(await json(box, ["remove", "db"])).toMatchObject({ status: 1, error: expect.stringContaining("Claude Code") });
});

test("secret list names what is missing, and no value is taken from the arguments or shown", async () => {
  const box = machine();
  box.configure({
    a: { upstream: { command: "x", args: ["${secret:NEEDED}", "${secret:MAYBE:-x}", "$${secret:NO}"] } },
  });
  await run(box, ["secret", "set", "SPARE"], { input: TOKEN });
  expect(await json(box, ["secret", "list"])).toEqual({
    status: 1,
    file: expect.any(String),
    secrets: [
      { name: "MAYBE", state: "optional", usedBy: ["a"] },
      { name: "NEEDED", state: "missing", usedBy: ["a"] },
      { name: "SPARE", state: "set", usedBy: [] },
    ],
  });
  for (const args of [["A", TOKEN], [`A=${TOKEN}`]]) {
    const { status, stderr } = await run(box, ["secret", "set", ...args]);
    expect([status, stderr.includes(TOKEN)]).toEqual([2, false]);
  }
});

test("list and completion start no server", async () => {
  const box = machine();
  const mock = box.mock({ tools: [tool("query")] });
  box.configure({ $profiles: { ci: {} }, db: { upstream: mock.upstream, used: ["*"] } });
  const complete = async (...words) =>
    (await run(box, ["__complete", ...words])).stdout.split("\n").flatMap((line) => line.split("\t")[0] || []);
  expect(await complete("call", "db")).toEqual([]);
  expect((await json(box, ["list"])).servers).toMatchObject([{ name: "db", state: "enabled" }]);
  expect(mock.pids()).toEqual([]);
  await run(box, ["status"]);
  const cases = [["call", "db"], ["doc"], ["remove", ""], ["add", "--profile="], ["doctor", "--f"], ["secret", "l"]];
  expect(await Promise.all(cases.map((words) => complete(...words)))).toEqual([
    ["db__query"],
    ["doctor"],
    ["db"],
    ["--profile=ci"],
    ["--fix"],
    ["list"],
  ]);
  expect(mock.pids()).toHaveLength(1);
});

test.each([2, 0])("Claude Code's local server hides the user's, in a file indented by %i", async (indent) => {
  const box = machine();
  const cwd = join(box.dir, "repo/src");
  box.write("repo/.git/HEAD", "");
  box.write("repo/src/file", "");
  box.configure({ $profiles: { "claude-code": {} }, db: { upstream: box.server() }, web: { upstream: box.server() } });
  const local = (name) => ({ history: ["\n    }"], mcpServers: { [name]: { command: "x" } } });
  const save = (name) => {
    const projects = { [join(box.dir, "repo2")]: local("web"), [join(box.dir, "repo")]: local(name) };
    box.write(".claude.json", JSON.stringify({ mcpServers: { web: {} }, projects }, null, indent));
  };
  save("other");
  const host = await startHost(box, { args: ["--profile", "claude-code"], cwd });
  expect((await host.call("db__env")).isError).toBeFalsy();
  save("db");
  expect(textOf(await host.call("db__env"))).toContain("is hidden");
  expect((await host.call("web__env")).isError).toBeFalsy();
});
