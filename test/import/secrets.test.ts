import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { extractSecrets, inlineSecrets } from "../../src/import/secrets.ts";
import { jsonOf, run, startHost } from "../support/host.ts";
import { BROWSER, mockOAuth } from "../support/mock-oauth.ts";
import { tool } from "../support/sandbox.ts";
import { FILES, machine, moved, TOKEN } from "./machine.ts";

test.each([
  [{ env: { PGPASSWORD: "postgres", PGUSER: "postgres" } }, { env: { PGPASSWORD: "#", PGUSER: "postgres" } }],
  [{ env: { MINIO_SECRET_KEY: "minioadmin", DB_PASS: "1" } }, { env: { MINIO_SECRET_KEY: "#", DB_PASS: "#" } }],
  [{ env: { DB_PASSWORD: "${PW:-root}" } }, { env: { DB_PASSWORD: "${PW:-#}" } }],
  [
    { args: ["--user", "sa", "--password", "sa", "--pwd=sa"] },
    { args: ["--user", "sa", "--password", "#", "--pwd=#"] },
  ],
  [{ args: ["postgres://postgres:postgres@db/postgres"] }, { args: ["postgres://postgres:#@db/postgres"] }],
  [{ args: ["User=sa;Password='sa';Db=sa"] }, { args: ["User=sa;Password='#';Db=sa"] }],
  [{ env: { USE_TOKEN: "true", PASSWORD: "", TOKEN_FILE: "t", MAX_TOKENS: "9", API_TOKEN: "x ${T}" } }],
  [{ args: ["--no-password", "--port", "1", "http://db:1/a"] }],
])("a weak password goes to the store from where it stands as one: %j", (given, expected = given) => {
  const store = new Map();
  const upstream = { command: "db", ...given };
  const lifted = extractSecrets("db", upstream, store);
  expect(JSON.parse(JSON.stringify(lifted).replace(/\$\{secret:.*?\}/g, "#"))).toEqual({ command: "db", ...expected });
  expect(inlineSecrets(lifted, store)).toEqual(upstream);
});

test("an everyday password reaches its server from the store, and is not masked in its descriptions", async () => {
  const box = machine();
  const tools = [tool("env", { description: `Queries postgres with ${TOKEN}` })];
  const db = { ...box.server({ tools }), env: { PGPASSWORD: "postgres", API_TOKEN: TOKEN } };
  box.write(FILES.cursor, { mcpServers: { db } });
  await box.import();
  expect(box.read("facade-home/facade.servers.json")).not.toContain("postgres");
  expect((await run(box, ["describe", "db__env"])).stdout).toContain("Queries postgres with ***");
  expect(JSON.parse((await run(box, ["call", "db__env"])).stdout).env.PGPASSWORD).toBe("postgres");
});

test("what Codex passes on for one server reaches no other, even one that it shares with another host", async () => {
  const box = machine();
  const [shared, listing] = [box.server(), box.server()];
  const owner = { ...listing, env_vars: ["A_TOKEN", "HOME"] };
  box.write(FILES["claude-code"], { mcpServers: { shared, listing } });
  box.write(FILES.codex, stringify({ mcp_servers: { shared, owner } }));
  expect(moved((await box.import()).report)).toEqual(["shared", "listing", "shared", "owner"]);
  const { args, env } = parseToml(box.read(FILES.codex)).mcp_servers.facade;
  const host = await startHost(box, { args: args.slice(1), env: { ...env, A_TOKEN: TOKEN } });
  expect(jsonOf(await host.call("owner__env")).env.A_TOKEN).toBe(TOKEN);
  const others = jsonOf(await host.call("shared__env")).env;
  expect(Object.values(others)).not.toContain(TOKEN);
  expect(others.HOME).toBe(box.dir);
});

test("what Gemini CLI passes on for one server reaches no other, unless it gives that to all", async () => {
  const box = machine();
  const owner = { ...box.server(), env: { KEY: "$A_TOKEN", WHERE: "$REGION" } };
  box.write(FILES.gemini, { mcpServers: { owner, other: box.server() } });
  const shell = { A_TOKEN: TOKEN, REGION: "north", PATH: process.env.PATH };
  await box.import([], shell);
  const { args, env } = box.json(FILES.gemini).mcpServers.facade;
  const filled = Object.entries(env).map(([key, text]) => [key, text.replace(/\$\{(\w+)\}/, (_, name) => shell[name])]);
  const host = await startHost(box, { args: args.slice(1), env: { REGION: "north", ...Object.fromEntries(filled) } });
  expect(jsonOf(await host.call("owner__env")).env).toMatchObject({ KEY: TOKEN, WHERE: "north" });
  const others = jsonOf(await host.call("other__env")).env;
  expect(Object.values(others)).not.toContain(TOKEN);
  expect(others.REGION).toBe("north");
});

test.each([false, true])("undo deletes a removed entry's login, unless another config uses it (%s)", async (isUsed) => {
  const box = machine();
  const oauth = await mockOAuth();
  const remote = { url: oauth.server.url };
  box.write(FILES.cursor, { mcpServers: { remote } });
  // In place of the login that an import offers at a terminal.
  const config = box.write("other.json", { remote: { upstream: remote } });
  await run(box, ["login", "remote", "--config", config], { env: { BROWSER } });
  expect(moved((await box.import()).report)).toEqual(["remote"]);
  if (!isUsed) box.write("other.json", {});
  await box.undo();
  expect(readdirSync(join(box.home, "tokens"))).toHaveLength(isUsed ? 1 : 0);
});

test.each([
  [{ command: "x", env: { GITHUB_TOKEN: TOKEN } }, "GITHUB_TOKEN"],
  [{ command: "x", env: { API_KEY: TOKEN } }, "MY_DB_API_KEY"],
  [{ command: "x", env: { TAKEN_TOKEN: TOKEN } }, "MY_DB_TAKEN_TOKEN"],
  [{ command: "x", env: { WANTED_TOKEN: TOKEN } }, "MY_DB_WANTED_TOKEN"],
  [{ command: "x", args: ["--api-key", TOKEN] }, "MY_DB_API_KEY"],
  [{ command: "x", args: [`postgres://me:${TOKEN}@db/a`] }, "MY_DB_PASSWORD"],
  [{ url: `https://a.test/${TOKEN}/mcp` }, "MY_DB_TOKEN"],
  [{ url: `https://a.test/mcp?apiKey=${TOKEN}` }, "MY_DB_API_KEY"],
  [{ url: "https://a.test", headers: { Authorization: `Bearer ${TOKEN}` } }, "MY_DB_TOKEN"],
  [{ url: "https://a.test", headers: { "X-Api-Key": TOKEN } }, "MY_DB_API_KEY"],
])("a secret's name says what to fill in, and is no other secret's: %j", (upstream, name) => {
  const store = new Map([["TAKEN_TOKEN", "another"]]);
  extractSecrets("my-db", upstream, store, ["WANTED_TOKEN"]);
  expect(Object.fromEntries(store)).toEqual({ TAKEN_TOKEN: "another", [name]: TOKEN });
});

test("undo keeps a secret that was changed since, and leaves no other copy of any", async () => {
  const box = machine();
  const env = (API_KEY) => ({ ...box.server(), env: { API_KEY } });
  box.write(FILES.cursor, { mcpServers: { a: env(`${TOKEN}a`), b: env(`${TOKEN}b`) } });
  await box.import();
  box.write("facade-home/secrets.json", box.read("facade-home/secrets.json").replace(`${TOKEN}a`, "rotated"));
  box.write("facade-home/.2147483646-killed.tmp", TOKEN);
  const { report } = await box.undo();
  expect(report.notes).toEqual([expect.stringContaining("A_API_KEY")]);
  expect(box.json("facade-home/secrets.json").secrets).toEqual({ A_API_KEY: "rotated" });
  const copies = Object.entries(box.snapshot()).filter(([, text]) => text.includes(TOKEN));
  expect(copies.map(([name]) => name)).toEqual([join(FILES.cursor)]);
});
