import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { extensionServer, TASKS } from "../support/extensions.ts";
import { run } from "../support/host.ts";
import { listen } from "../support/mock-http.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";
import { connect, ERAS, send, serveMock, startServer, tokenFor } from "./server.ts";

const statusWith = async (url, headers) => (await send(url, { method: "GET", headers })).status;

test("a token is printed once, stored as a hash, listed and revoked", async () => {
  const { box, server } = await serveMock({ config: { $profiles: { ci: {} } } });
  const { stdout } = await run(box, ["token", "create", "ana", "--profile", "ci"]);
  expect(stdout).toMatch(/^mcpf_[\w-]{43}\n$/);
  const token = stdout.trim();
  const folder = join(box.home, "serve/tokens");
  expect(readdirSync(folder).map((name) => name + readFileSync(join(folder, name), "utf8"))[0]).not.toContain(token);
  expect((await run(box, ["token", "list"])).stdout).toMatch(/ana +ci/);
  const client = await connect(server.url, token);
  expect(await run(box, ["token", "create", "bo", "--profile", "cj"])).toMatchObject({ status: 1, stdout: "" });
  expect((await run(box, ["token", "revoke", "bo"])).status).toBe(1);
  expect((await run(box, ["token", "revoke", "ana"])).stdout).toBe("Revoked 1 token.\n");
  expect((await client.open("ping")).status).toBe(401);
});

test("serve refuses to start with no config, a mistake in $serve or a bad address", async () => {
  const box = sandbox();
  const start = (address = "127.0.0.1:0") => run(box, ["serve", "--listen", address]);
  expect(await start()).toMatchObject({ status: 1, stderr: expect.stringContaining("no config file") });
  box.configure({ $serve: { limits: { session: 1 } } });
  expect(await start()).toMatchObject({ status: 1, stderr: expect.stringContaining('did you mean "sessions"') });
  expect((await start("7717")).status).toBe(2);
});

test("only /healthz is open, and Host and Origin are checked before the token", async () => {
  const $serve = { publicUrl: "https://mcp.example.com", allowedOrigins: ["https://app.example.com"] };
  const { server, as } = await serveMock({ config: { $serve } });
  const { headers, token } = await as("ana");
  const at = (path) => new URL(path, server.url);
  expect(await statusWith(at("/healthz"), {})).toBe(200);
  for (const path of ["/mcp", "/mcp/mock", "/mcp/none", "/metrics", `/mcp?access_token=${token}`]) {
    for (const authorization of [undefined, "Bearer mcpf_wrong", "Bearer a.b.c", `Basic ${token}`])
      expect(await statusWith(at(path), { authorization }), path).toBe(401);
  }
  const metrics = (more) => send(at("/metrics"), { method: "GET", headers: { ...headers, ...more } });
  for (const more of [{ host: "other.example" }, { origin: "https://other.example" }, { origin: "null" }])
    expect((await metrics(more)).status).toBe(403);
  expect((await metrics({ host: "mcp.example.com" })).status).toBe(200);
  expect((await metrics({ origin: "https://app.example.com" })).headers).toMatchObject({
    "access-control-allow-origin": "https://app.example.com",
  });
});

test.each(ERAS)("revoking a token ends its open %s streams, its calls and its servers", async (era) => {
  const { box, as } = await serveMock();
  const [ana, bo] = [await as("ana", { era }), await as("bo", { era })];
  const pid = Number(await ana.text("mock__pid"));
  const news = await (era === "legacy" ? ana.http("GET") : ana.open("subscriptions/listen"));
  const call = await ana.start("mock__hang");
  await run(box, ["token", "revoke", "ana"]);
  await Promise.all([news.done, call.done]);
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect(await bo.text("mock__count")).toBe("1");
});

test("a JWT needs the provider's signature, issuer and audience, a life and a profile, and keys can rotate", async () => {
  const keyOf = async (kid) => ({ kid, ...(await generateKeyPair("ES256")) });
  const [first, second, stranger] = await Promise.all(["first", "second", "first"].map(keyOf));
  const published = [first];
  let isDown = true;
  const { origin: issuer } = await listen(async (request, response) => {
    const keys = await Promise.all(
      published.map(async ({ kid, publicKey }) => ({ kid, ...(await exportJWK(publicKey)) })),
    );
    response.statusCode = isDown ? 500 : 200;
    response.end(JSON.stringify(request.url === "/keys" ? { keys } : { issuer, jwks_uri: `${issuer}/keys` }));
  });
  const { server, as } = await serveMock({
    config: {
      $profiles: { ci: { deny: ["echo"] } },
      $serve: { oidc: { issuer, audience: "gateway", profileClaim: "groups" } },
    },
  });
  const seconds = Math.floor(Date.now() / 1000);
  const good = { iss: issuer, aud: "gateway", sub: "ana", exp: seconds + 600, groups: ["staff", "ci"] };
  const sign = (claims = {}, { kid, privateKey } = first) =>
    new SignJWT({ ...good, ...claims }).setProtectedHeader({ alg: "ES256", kid }).sign(privateKey);
  const metrics = new URL("/metrics", server.url);
  const status = async (token) => statusWith(metrics, { authorization: `Bearer ${await token}` });

  expect(await status(sign())).toBe(503);
  isDown = false;
  await expect.poll(() => status(sign())).toBe(200);
  const bad = [{ iss: "https://other.example" }, { aud: "other" }, { exp: seconds - 60 }, { exp: undefined }];
  for (const claims of [...bad, { sub: undefined }, { nbf: seconds + 300 }])
    expect(await status(sign(claims))).toBe(401);
  expect(await status(sign({}, stranger))).toBe(401);
  expect(await status(new UnsecuredJWT(good).encode())).toBe(401);
  expect(await status(sign({ groups: ["staff"] }))).toBe(403);
  expect(await status(sign({}, second))).toBe(401);
  published.push(second);
  await expect.poll(() => status(sign({}, second))).toBe(200);

  const client = await connect(server.url, await sign());
  expect((await client.tool("mock__echo")).isError).toBe(true);
  const renewed = { authorization: `Bearer ${await sign({ exp: seconds + 900 })}` };
  expect((await client.open("ping", {}, renewed)).status).toBe(200);
  const { authorization } = (await as("ana", { profile: "ci" })).headers;
  expect((await client.open("ping", {}, { authorization })).status).toBe(404);
});

test("revoking one of a user's tokens cancels its calls and tasks, and not the other's in the same session", async () => {
  const { as, box } = await serveMock();
  const old = await as("ana");
  const kept = { authorization: `Bearer ${tokenFor(box, "ana")}` };
  const startTask = async (headers) => (await old.result("tools/call", { name: "mock__hang", task: {} }, headers)).task;
  const call = await old.start("mock__hang");
  const tasks = [await startTask({}), await startTask(kept)];
  const statuses = () =>
    Promise.all(tasks.map(async ({ taskId }) => (await old.result("tasks/get", { taskId }, kept)).status));
  await old.http("GET", kept);
  box.write("facade-home/serve/tokens/damaged.json", "");
  const revoked = await run(box, [
    "token",
    "revoke",
    createHash("sha256").update(old.token).digest("hex").slice(0, 12),
  ]);
  expect(revoked).toMatchObject({ status: 0, stderr: expect.stringContaining("damaged.json") });
  await call.done;
  // It ends only once the call has.
  await (await old.http("GET", { ...kept, "last-event-id": call.ids[0] })).done;
  await expect.poll(statuses).toEqual(["cancelled", "working"]);
});

test("revoking the token that a modern user had last leaves them the tasks of their other one", async () => {
  const box = sandbox();
  box.configure({ jobs: { upstream: extensionServer(box, { modern: true }).upstream } });
  const { url } = await startServer(box);
  const as = () => connect(url, tokenFor(box, "ana"), { era: "modern", capabilities: TASKS });
  const [kept, old] = [await as(), await as()];
  const [{ taskId }, revoked] = [await kept.tool("jobs__held"), await old.tool("jobs__held")];
  await run(box, ["token", "revoke", createHash("sha256").update(old.token).digest("hex").slice(0, 12)]);
  // No request may come before the revocation has been acted on, or its token would be the last.
  const metrics = async () => {
    const reply = await send(new URL("/metrics", url), { method: "GET", headers: kept.headers });
    await reply.done;
    return reply.text;
  };
  await expect.poll(metrics).toContain("mcp_facade_open_tasks 1\n");
  expect((await kept.result("tasks/get", { taskId: revoked.taskId })).status).toBe("cancelled");
  expect((await kept.result("tasks/get", { taskId })).status).toBe("working");
});
