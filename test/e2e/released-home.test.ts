// The files here are as release 0.1.0 wrote them. They stay as they are when the product's own formats move on.
import { existsSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fingerprint } from "../../src/text/fingerprint.ts";
import { jsonOf, run, startHost, textOf } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";

const SECRET = "kept-secret-0123456789";
const TOKEN = "kept-token-0123456789";

async function releasedHome() {
  const box = sandbox();
  const put = (name, content) => box.write(`facade-home/${name}`, content, 0o600);
  const { upstream } = box.mock();
  const remote = await mockHttp();
  const { url } = remote;
  const old = { upstream: { ...upstream, env: { API_TOKEN: "${secret:old.API_TOKEN}" }, inheritEnv: true } };
  const config = put("facade.servers.json", {
    $defaults: { maxResultChars: 40000 },
    facade: { used: ["read", "result"] },
    old,
    remote: { upstream: { url } },
  });
  put("secrets.json", { format: 1, secrets: { "old.API_TOKEN": SECRET } });
  const client = { client_id: "registered" };
  put(`tokens/remote.${fingerprint(url)}.json`, {
    format: 1,
    url,
    authorizationServer: url,
    client,
    accessToken: TOKEN,
  });
  const counts = { server: "old", tool: "echo", calls: 3, errors: 1, totalMs: 9, maxMs: 5, lastAt: Date.now() };
  put(`usage/batch-${Date.now()}-1689-35tnl5c3jni.json`, { format: 1, tools: [counts] });
  put("results/res_0123456789ab.json", '{"texts":["kept"]}');

  const before = JSON.stringify({ mcpServers: { old: { type: "stdio", ...upstream, env: { API_TOKEN: SECRET } } } });
  const entry = { type: "stdio", command: process.execPath, args: [FACADE, "--config", config, "--only", "old"] };
  const after = JSON.stringify({ mcpServers: { facade: entry } });
  const rewrite = {
    host: "claude-code",
    config,
    file: box.write(".claude.json", after),
    section: ["mcpServers"],
    backup: put("import/backups/claude-code-1o53cal17pozfn-.claude.json", before),
    written: fingerprint(after),
    gateway: { name: "facade", written: fingerprint(JSON.stringify(entry)) },
    servers: [{ name: "old", as: "old" }],
  };
  const addition = { config, name: "old", written: fingerprint(JSON.stringify(old)), secrets: ["old.API_TOKEN"] };
  put("import/journal.json", { format: 1, rewrites: [rewrite], additions: [addition], created: [config] });
  return { box, remote, entry, before };
}

test("stored names and checks are still worked out the same way", () => {
  expect(fingerprint("https://mcp.example.com/mcp")).toBe("0amau9l0dqn0kg");
});

test("the host's entry starts, and the secret, result, login and statistics are found", async () => {
  const { box, remote, entry } = await releasedHome();
  const host = await startHost(box, { args: entry.args.slice(1) });
  expect(jsonOf(await host.call("old__env")).env.API_TOKEN).toBe(SECRET);
  expect(textOf(await host.call("facade__result", { handle: "res_0123456789ab" }))).toBe("kept");
  await host.call("old__echo");
  await host.close();

  expect((await run(box, ["call", "remote__echo"])).status).toBe(0);
  expect(remote.requests.find(({ method }) => method === "tools/call").headers.authorization).toBe(`Bearer ${TOKEN}`);
  const { tools } = JSON.parse((await run(box, ["stats", "old", "--json"])).stdout);
  expect(tools).toContainEqual(expect.objectContaining({ tool: "echo", calls: 4, errors: 1 }));
});

test("the import is undone, and the server that the user added stays", async () => {
  const { box, before } = await releasedHome();
  expect((await run(box, ["import", "--undo", "--yes"])).status).toBe(0);
  expect(readFileSync(join(box.dir, ".claude.json"), "utf8")).toBe(before);
  const config = JSON.parse(readFileSync(join(box.home, "facade.servers.json"), "utf8"));
  expect([config.old, config.remote]).toEqual([undefined, expect.anything()]);
});

test("the lock of an import that was killed is taken over", async () => {
  const { box, before } = await releasedHome();
  const lock = join(box.home, "import/backups.lock");
  mkdirSync(lock);
  utimesSync(lock, 1, 1);
  expect((await run(box, ["import", "--undo", "--yes"])).status).toBe(0);
  expect([readFileSync(join(box.dir, ".claude.json"), "utf8"), existsSync(lock)]).toEqual([before, false]);
});
