import { chmodSync } from "node:fs";
import { request as forward } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makePlan } from "../../src/import/plan.ts";
import { run } from "../support/host.ts";
import { listen, mockHttp } from "../support/mock-http.ts";
import { tool } from "../support/sandbox.ts";
import { FILES, machine, moved, reasons, TOKEN } from "./machine.ts";

const CLAUDE = FILES["claude-code"];
const posix = test.skipIf(process.platform === "win32");

test("time-outs, switches, credentials and indirect values are carried over", () => {
  const box = machine();
  const env = { A: "!echo ${X} | awk '{print $1}'", B: "SET", API_KEY: "MY_KEY", C: "VERY_LOUD", D: "plain" };
  box.write(FILES.omp, {
    mcpServers: {
      local: { command: "a", env, timeout: 0 },
      remote: { type: "http", url: "https://a.test", timeout: 90_000, auth: { type: "oauth", credentialId: "id" } },
      off: { command: "b" },
      forced: { command: "c", enabled: false },
    },
    disabledServers: ["off"],
    enabledServers: ["forced", "off"],
  });
  const origin = { ...box.origin(), env: { ...box.env, SET: "1" } };
  const [local, remote, off, forced] = makePlan({ hosts: [], dropsApprovals: false }, origin).hosts[0].moves.map(
    ({ entry }) => entry,
  );
  expect(local).toMatchObject({
    upstream: {
      env: {
        A: "${exec:echo ${X} | awk '{print $1}'}",
        B: "${SET}",
        API_KEY: "${MY_KEY}",
        C: "${VERY_LOUD:-VERY_LOUD}",
        D: "plain",
      },
    },
    callTimeoutMs: 2 ** 31 - 1,
  });
  expect(remote).toEqual({
    upstream: { url: "https://a.test", credentialId: "id" },
    startTimeoutMs: 90_000,
    callTimeoutMs: 90_000,
  });
  expect([off.disabled, forced.disabled]).toEqual([true, undefined]);
});

posix("a command's output reaches the server", async () => {
  const box = machine();
  box.write(FILES.omp, { mcpServers: { a: { ...box.server(), env: { API_TOKEN: "!printf 'made-%s' up" } } } });
  await box.import();
  expect(JSON.parse((await run(box, ["call", "a__env"])).stdout).env.API_TOKEN).toBe("made-up");
});

posix("a server that omp has logged in to keeps that login", async () => {
  const box = machine();
  const web = await mockHttp({ tools: [tool("echo")] });
  const guarded = await listen((request, response) =>
    request.headers.authorization === `Bearer ${TOKEN}`
      ? request.pipe(
          forward(web.url, { method: request.method, headers: request.headers }, (answer) =>
            answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
          ),
        )
      : response.writeHead(401, { "www-authenticate": "Bearer" }).end(),
  );
  const id = `mcp_oauth:profile:default:${guarded.origin}`;
  chmodSync(box.write(".bun/bin/omp", `#!/bin/sh\n[ "$2" = "${id}" ] && echo ${TOKEN}\n`), 0o755);
  box.write(FILES.omp, { mcpServers: { web: { type: "http", url: guarded.origin } } });
  expect(moved((await box.import()).report)).toEqual(["web"]);
  expect(box.config().web.upstream.credentialId).toBe(id);
});

test.each([
  ["an unknown version", { "agent.db": "" }, "a,db,b"],
  ["an old version", { "last-changelog-version": "9.0.0", "config.yml": "disabledProviders: [claude]" }, "db-cursor,b"],
  ["a version that opts in", { "config.yml": "enabledProviders:\n  - claude" }, "a,db"],
  ["a denied name", { "mcp.json": { disabledServers: ["db"] } }, "a,b"],
  ["a version that loads none", { "last-changelog-version": "18.10.0" }, undefined],
  ["no omp", { "mcp-facade/logs/a": "" }, undefined],
])("omp keeps what it loaded from other hosts' files: %s", async (_what, files, served) => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { a: box.server(), db: box.server() } });
  box.write(FILES.cursor, { mcpServers: { db: box.server(), b: box.server() } });
  for (const [name, content] of Object.entries(files)) box.write(join(".omp/agent", name), content);
  await box.import(["--host", "claude-code,cursor"]);
  expect(box.has(FILES.omp) ? box.served(FILES.omp) : undefined).toBe(served);
  expect((await box.plan()).report.hosts).toEqual([]);
  await box.undo();
  expect([box.has(FILES.omp), box.has("facade-home/facade.servers.json")]).toEqual(["mcp.json" in files, false]);
});

test("omp's own gateway takes over from the one that it found in another host's file", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { a: box.server() } });
  box.write(FILES.cursor, { mcpServers: { b: box.server() } });
  await box.import();
  box.write(FILES.omp, { mcpServers: { c: box.server() } });
  await box.import();
  expect(box.served(FILES.omp)).toBe("a,b,c");
  await box.undo("--host", "cursor");
  expect(box.served(FILES.omp)).toBe("a,c");
});

test("an entry stays if omp would start another host's namesake in its place", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { db: box.server() } });
  box.write(FILES.omp, { mcpServers: { db: { ...box.server(), enabled: false }, a: box.server() } });
  expect(reasons((await box.import(["--host", "omp"])).report)).toEqual({ db: expect.stringContaining("it hides") });
});
