import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { extensionServer, TASKS } from "../support/extensions.ts";
import { run } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";
import { connect, ERAS, QUESTION, serveMock, startServer, tokenFor } from "./server.ts";

const capabilities = { elicitation: {} };

test("a session, its streams and its questions are out of reach with another token", async () => {
  const { as } = await serveMock({ config: { $profiles: { ci: {} } } });
  const ana = await as("ana", { capabilities });
  const call = await ana.start("mock__ask", QUESTION);
  await expect.poll(() => call.messages.length).toBe(1);
  const answer = (action) => ({ id: call.messages[0].id, result: { action } });
  const session = { "mcp-session-id": ana.headers["mcp-session-id"] };
  for (const other of [await as("bo"), await as("ana", { profile: "ci" }), await as("ana", { path: "/mock" })]) {
    const tries = [
      other.open("ping", {}, session),
      other.post(answer("accept"), session),
      other.http("GET", { ...session, "last-event-id": call.ids[0] }),
      other.http("DELETE", session),
    ];
    for (const { status } of await Promise.all(tries)) expect(status).toBe(404);
    // Nor do the same ids reach it from a session of one's own.
    await other.post(answer("accept"));
    await other.post({ method: "notifications/cancelled", params: { requestId: 2 } });
    const replayed = await other.http("GET", { "last-event-id": call.ids[0] });
    await replayed.done;
    expect(replayed.text).not.toContain("Who?");
  }
  await ana.post(answer("decline"));
  expect((await call.done).result.content[0].text).toContain("decline");
});

test("a requestState serves its user, once, and unchanged", async () => {
  const { as, mock } = await serveMock();
  const [ana, bo] = await Promise.all(["ana", "bo"].map((user) => as(user, { era: "modern", capabilities })));
  const { requestState, inputRequests } = await ana.tool("mock__ask", QUESTION);
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
  const retry = (client, changes = {}) =>
    client.result("tools/call", { name: "mock__ask", arguments: QUESTION, requestState, inputResponses, ...changes });
  await expect(retry(bo)).rejects.toThrow("given to another user");
  const changes = [
    ...[`${requestState}0`, requestState.replace(/\.(\d+)\./, ".9$1."), requestState.split(".")[0], 7].map((state) => ({
      requestState: state,
    })),
    { name: "mock__count" },
    { arguments: { ...QUESTION, more: 1 } },
  ];
  for (const change of changes) await expect(retry(ana, change)).rejects.toThrow("has been changed");
  const reordered = { arguments: { params: QUESTION.params, method: QUESTION.method } };
  expect((await retry(ana, reordered)).content[0].text).toContain("decline");
  await expect(retry(ana)).rejects.toThrow("unknown, used or expired");
  expect(mock.calls()).toHaveLength(1);
});

test.each(ERAS)("a %s task is unknown to another user, even on a server that they share", async (era) => {
  const box = sandbox();
  box.configure({ jobs: { upstream: extensionServer(box, { modern: true }).upstream, share: "everyone" } });
  const { url } = await startServer(box);
  const options = { era, capabilities: { elicitation: {}, ...(era === "modern" ? TASKS : { tasks: {} }) } };
  const [ana, bo] = await Promise.all(["ana", "bo"].map((user) => connect(url, tokenFor(box, user), options)));
  const created = await ana.result("tools/call", {
    name: "jobs__confirm_delete",
    ...(era === "legacy" && { task: {} }),
  });
  const { taskId } = created.task ?? created;
  for (const method of ["tasks/get", "tasks/cancel", era === "modern" ? "tasks/update" : "tasks/result"])
    await expect(bo.result(method, { taskId, inputResponses: {} })).rejects.toThrow("No task has");
  await expect.poll(async () => (await ana.result("tasks/get", { taskId })).status).toBe("input_required");
});

test.each(ERAS.flatMap((era) => ["window", "project", "user"].map((share) => [era, share])))(
  "%s users have their own process, folder, catalog, results and secrets, with share: %s",
  async (era, share) => {
    const box = sandbox();
    const { upstream } = box.mock();
    const env = { CHOICE: "${secret:choice}" };
    box.configure({ mock: { upstream: { ...upstream, env }, share, used: ["*"], maxResultChars: 5000 } });
    await run(box, ["secret", "set", "choice"], { input: "the-shared-one" });
    await run(box, ["secret", "set", "choice", "--user", "ana"], { input: "the-one-of-ana" });
    const { url } = await startServer(box);
    const [ana, bo] = await Promise.all(["ana", "bo"].map((user) => connect(url, tokenFor(box, user), { era })));

    expect([await ana.text("mock__count"), await bo.text("mock__count")]).toEqual(["1", "1"]);
    const [hers, his] = [JSON.parse(await ana.text("mock__env")), JSON.parse(await bo.text("mock__env"))];
    expect([hers.env.CHOICE, his.env.CHOICE]).toEqual(["the-one-of-ana", "the-shared-one"]);
    expect(new Set([hers.cwd, his.cwd, box.dir]).size).toBe(3);

    await ana.tool("mock__add", { item: tool("private_tool") });
    const listing = async (client) => JSON.stringify(await client.result("tools/list"));
    await expect.poll(() => listing(ana)).toContain("private_tool");
    expect(await listing(await connect(url, bo.token, { era }))).not.toContain("private_tool");

    const [handle] = /res_\w+/.exec(await ana.text("mock__big", { size: 20_000 }));
    expect(await ana.text("facade__result", { handle })).toContain("xxxx");
    expect(await bo.text("facade__result", { handle })).toContain("never existed");
  },
);

test('share: "everyone" gives one process, whose restart, logs and stderr are no user\'s', async () => {
  const { as } = await serveMock({ settings: { share: "everyone" } });
  const [ana, bo] = [await as("ana"), await as("bo", { era: "modern" })];
  expect([await ana.text("mock__count"), await bo.text("mock__count")]).toEqual(["1", "2"]);
  expect(await bo.text("facade__restart", { server: "mock" })).toContain("shared with other users");
  const logged = await ana.start("mock__notify", { method: "notifications/message", params: { level: "error" } });
  await logged.done;
  expect(logged.messages).toHaveLength(1);
  const crash = await bo.text("mock__crash", { say: "a query of ana's" });
  expect(crash).toContain("code 7");
  expect(crash + (await bo.text("facade__status"))).not.toContain("a query");
});

test("a profile binds every path, and code or the operator's credentials are served only where the entry says so", async () => {
  const box = sandbox();
  const { upstream } = box.mock();
  const module = box.write(
    "tools.mjs",
    "export default [{ name: 'env', description: 'Its variables', handler: () => JSON.stringify(process.env) }]",
  );
  box.configure({
    $profiles: { ci: { deny: ["count"] }, dev: {} },
    mock: { upstream },
    staff: { upstream, profiles: ["dev"] },
    own: { upstream: { module }, profiles: ["dev"] },
    loose: { upstream: { module } },
    toolbox: { upstream: { builtin: "toolbox" } },
    omp: { upstream: { url: "http://127.0.0.1:1/mcp", credentialId: "operator" } },
  });
  box.write(".mcp-facade.json", { mock: { disabled: true } });
  const server = await startServer(box, { env: { OPERATORS: "their-own", SSH_AUTH_SOCK: "their-own" } });
  const tokens = Object.fromEntries(
    ["ci", "dev", undefined].map((profile) => [profile, tokenFor(box, "ana", profile)]),
  );
  const served = async (token) => (await (await connect(server.url, token)).text("facade__status")).match(/^\w+/gm);
  expect(await served(tokens.ci)).toEqual(["mock"]);
  expect(await served(tokens.undefined)).toEqual(["mock"]);
  expect(await served(tokens.dev)).toEqual(["mock", "staff", "own"]);
  for (const name of ["staff", "own", "loose", "toolbox", "omp", "facade"])
    await expect(connect(`${server.url}/${name}`, tokens.ci)).rejects.toThrow("404");
  expect((await (await connect(`${server.url}/mock`, tokens.ci)).tool("count")).isError).toBe(true);
  const dev = await connect(server.url, tokens.dev);
  for (const name of ["own__env", "mock__env"]) {
    const text = await dev.text(name);
    expect(text).toContain("PATH");
    expect(text).not.toContain("their-own");
  }
  for (const name of ["loose", "toolbox", "omp"]) expect(server.stderr).toContain(`"${name}" is not served`);
});

test("the operator reviews a user's changed tools, and reads their log, with --user", async () => {
  const { as, box, mock } = await serveMock({ settings: { onChange: "hold" } });
  const ana = await as("ana");
  await ana.tool("mock__echo");
  mock.change({ tools: [tool("late"), tool("crash")] });
  await ana.tool("facade__restart", { server: "mock" });
  await expect.poll(() => ana.text("call", { tool: "mock__late" })).toContain("mcp-facade review --user=ana");
  expect(await ana.text("facade__status")).toContain("mcp-facade review --user=ana");
  expect((await run(box, ["review", "mock", "--user", "ana", "--yes"])).status).toBe(0);
  await expect.poll(() => ana.text("call", { tool: "mock__late" })).toContain('"ran":"late"');

  await ana.tool("mock__crash", { say: "her last words" });
  const log = async (user) => (await run(box, ["logs", "mock", "--user", user])).stdout;
  await expect.poll(() => log("ana")).toContain("her last words");
  expect(await log("bo")).not.toContain("her last words");
});

test.each([false, true])("the toolbox keeps to each user's folder (the home is a repository: %s)", async (isInGit) => {
  const box = sandbox();
  box.configure({ $profiles: { dev: {} }, box: { upstream: { builtin: "toolbox" }, profiles: ["dev"] } });
  mkdirSync(join(box.dir, ".omc"));
  box.write(".omc/notepad.md", "## Priority Context\nthe operator's note\n");
  if (isInGit) box.write("facade-home/.git", "");
  const { url } = await startServer(box, { env: { OPERATORS: "their-own" } });
  // Neither client answers a question about its roots, and neither is asked one.
  const options = { era: "modern", capabilities: { roots: {} } };
  const [ana, bo] = await Promise.all(["ana", "bo"].map((user) => connect(url, tokenFor(box, user, "dev"), options)));
  await ana.tool("box__notepad_write_priority", { content: "her note" });
  expect(await ana.text("box__notepad_read", { workingDirectory: "." })).toContain("her note");
  expect(await bo.text("box__notepad_read")).toContain("There is no notepad");
  for (const workingDirectory of ["~", "..", box.home])
    expect(await bo.text("box__notepad_read", { workingDirectory })).toContain("is in the gateway's home");

  const code = "import os; open('a.js', 'w').write('greet(1)'); print(dict(os.environ))";
  const printed = await ana.text("box__python_repl", { action: "execute", researchSessionID: "a", code });
  expect(printed).toContain("PATH");
  expect(printed).not.toContain("their-own");
  const search = { pattern: "greet($A)", language: "javascript" };
  expect(await ana.text("box__ast_grep_search", search)).toContain("a.js");
  expect(await bo.text("box__ast_grep_search", search)).not.toContain("a.js");
});

test("a missing secret is to be stored for its user, and the operator reads a user's statistics with --user", async () => {
  const config = { locked: { upstream: { command: "node", env: { KEY: "${secret:KEY}" } } } };
  const { as, box } = await serveMock({ config });
  const ana = await as("ana");
  expect(await ana.text("call", { tool: "locked__any" })).toContain('--user for "ana"');
  await ana.tool("mock__count");
  await (await ana.http("DELETE")).done;
  const stats = async (user) => (await run(box, ["stats", "--user", user])).stdout;
  await expect.poll(() => stats("ana")).toContain("count");
  expect(await stats("bo")).toContain("No calls");
});
