import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { run, startHost, textOf } from "../../support/host.ts";
import { mockHttp } from "../../support/mock-http.ts";
import { sendJson } from "../../support/mock-oauth.ts";
import { echo, loggedIn, withOAuth } from "./oauth-setup.ts";

const five = (make) => Promise.all(Array.from({ length: 5 }, make));
const stored = (file) => JSON.parse(readFileSync(file, "utf8"));
const makeDue = (file) => writeFileSync(file, JSON.stringify({ ...stored(file), refreshAt: 1 }));

test.each(["stream", "sse"])("a running gateway follows a login and a logout, and starts none: %s", async (style) => {
  const { box, oauth, login, tokenFiles } = await withOAuth({ style });
  const host = await startHost(box);
  for (let tries = 0; tries < 5; tries++) expect(await echo(host)).toMatch(/^mcp-facade login remote$/m);
  expect(oauth.requests).toEqual([]);
  await login();
  expect(await echo(host)).toBe("{}");
  expect((await run(box, ["logout", "remote"])).stdout).toBe("Logged out of remote.\n");
  expect(tokenFiles()).toEqual([]);
  expect(await echo(host)).toMatch(/^mcp-facade login remote$/m);
  await login();
  expect(await echo(host)).toMatch(/^\{\}\n.*login changed/);
});

test.skipIf(process.platform === "win32")("the error names the config that the gateway was given", async () => {
  const { box, oauth } = await withOAuth();
  const file = box.write("my configs/c.json", { remote: { upstream: { url: oauth.server.url } } });
  for (const options of [{ args: ["--config", "my configs/c.json"] }, { env: { MCP_FACADE_CONFIG: file } }]) {
    expect(await echo(await startHost(box, options))).toContain(`mcp-facade login remote --config '${file}'`);
  }
});

test("tools that could not be listed before the login are listed after it", async () => {
  const { box, oauth, login } = await withOAuth();
  box.configure({ remote: { upstream: { url: oauth.server.url }, used: ["echo"] } });
  const host = await startHost(box);
  expect(await host.listed()).not.toContain("remote__echo");
  await login();
  expect(await echo(host)).toBe("{}");
  expect(await host.listed()).toContain("remote__echo");
});

test("five processes that meet one expired token refresh it once", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  const hosts = await five(() => startHost(box));
  expect(await Promise.all(hosts.map(echo))).toEqual(Array(5).fill("{}"));
  for (const round of [1, 2, 3]) {
    oauth.expire();
    const before = oauth.server.calls().length;
    // The token endpoint answers only when all of them have been refused, so that they really race.
    oauth.intercept = () =>
      expect
        .poll(() => oauth.server.calls().length)
        .toBeGreaterThanOrEqual(before + 10)
        .then(() => false);
    expect(await Promise.all([...hosts, ...hosts].map(echo))).toEqual(Array(10).fill("{}"));
    expect(oauth.refreshes()).toHaveLength(round);
  }
  oauth.intercept = undefined;
  makeDue(tokenFiles()[0]);
  const before = oauth.server.calls().length;
  expect(await Promise.all(hosts.map(echo))).toEqual(Array(5).fill("{}"));
  // A token that is known to have expired is replaced before it is sent.
  expect([oauth.refreshes().length, oauth.server.calls().length - before]).toEqual([4, 5]);
});

test.each([
  ["an error page", (response) => response.writeHead(503).end("<h1>Down</h1>"), /HTTP 503: <h1>Down/],
  ["a rate limit", (response) => sendJson(response, 429, { error: "too_many_requests" }), /too_many_requests/],
  ["a dropped connection", (response) => response.destroy(), /connection broke/],
  ["a captive portal", (response) => response.end("<html>"), /did not answer with JSON/],
])("the tokens outlive %s at the token endpoint", async (_, fail, cause) => {
  const { box, oauth, tokenFiles } = await loggedIn();
  const before = stored(tokenFiles()[0]);
  const host = await startHost(box);
  oauth.expire();
  oauth.intercept = (_request, response) => fail(response);
  expect(await echo(host)).toMatch(cause);
  expect(stored(tokenFiles()[0])).toEqual(before);
  oauth.intercept = undefined;
  expect(await echo(host)).toBe("{}");
});

test("a token that still works is used while it cannot be refreshed", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  makeDue(tokenFiles()[0]);
  oauth.intercept = (_request, response) => response.writeHead(503).end();
  const host = await startHost(box);
  expect([await echo(host), await echo(host)]).toEqual(["{}", "{}"]);
  expect(oauth.refreshes()).toHaveLength(1);
});

test("a revoked login is forgotten, and its token is not quoted", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  oauth.revoke();
  expect(await echo(await startHost(box))).toMatch(/invalid_grant bad token \*\*\*.*\nmcp-facade login remote/);
  expect(tokenFiles()).toEqual([]);
});

test("a login without a refresh token asks for a new one when it expires", async () => {
  const { box, oauth } = await loggedIn({ tokens: { refresh_token: undefined } });
  oauth.expire();
  expect(await echo(await startHost(box))).toMatch(/has expired.*\nmcp-facade login remote/);
});

test.skipIf(process.platform === "win32")("a missing scope gives a command that gets it, and stays text", async () => {
  const { box, oauth, login } = await loggedIn();
  oauth.writeScope = "write it's;$(false)";
  const host = await startHost(box);
  const words = /^mcp-facade login remote (.*)/m.exec(textOf(await host.call("remote__count")))[1];
  const option = execFileSync("sh", ["-c", `printf %s ${words}`], { encoding: "utf8" });
  expect(option).toBe("--scope=read write it's;$(false)");
  await login([option]);
  expect((await host.call("remote__count")).isError).toBeFalsy();
  expect(oauth.refreshes()).toEqual([]);
});

test("a changed URL never gets the old token", async () => {
  const { box, oauth } = await loggedIn();
  const other = await mockHttp();
  box.configure({ remote: { upstream: { url: other.url } } });
  expect(await echo(await startHost(box))).toBe("{}");
  expect(other.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  box.configure({ remote: { upstream: { url: `${oauth.server.origin}/other` } } });
  expect(await echo(await startHost(box))).toContain("mcp-facade login remote");
});

test("a configured Authorization header wins over a stored login", async () => {
  const { box, oauth, login } = await loggedIn();
  box.configure({ remote: { upstream: { url: oauth.server.url, headers: { authorization: "Bearer my-own-key" } } } });
  expect(await echo(await startHost(box))).toContain('Check its "headers"');
  expect(await login()).toMatchObject({ status: 1, stderr: expect.stringContaining("an Authorization header") });
});

test.each([
  ['{"accessToken": access-123', "is damaged"],
  ['{"format": 2}', "has format 2"],
])("an unusable token file is named, and a login mends it: %s", async (content, cause) => {
  const { box, login, tokenFiles } = await loggedIn();
  writeFileSync(tokenFiles()[0], content);
  const host = await startHost(box);
  expect(await echo(host)).toContain(`${tokenFiles()[0]} ${cause}`);
  await login();
  expect(await echo(host)).toBe("{}");
});

describe("entries of one name and URL", () => {
  const entry = (box, oauth, name, settings) => [
    "--config",
    box.write(`${name}.json`, { remote: { upstream: { url: oauth.server.url, oauth: settings } } }),
  ];
  const works = async (box, args) => (await run(box, ["call", "remote__echo", ...args])).status === 0;

  test("have a login each if their scopes differ", async () => {
    const { box, oauth, login } = await withOAuth();
    const [reader, writer] = ["read", "write"].map((scope) => entry(box, oauth, scope, { scope }));
    await login(writer);
    expect([await works(box, reader), await works(box, writer), await works(box, [])]).toEqual([false, true, false]);
    await login();
    await run(box, ["logout", "remote", ...writer]);
    expect([await works(box, writer), await works(box, [])]).toEqual([false, true]);
  });

  test("have a login each if they choose an account or a resource", async () => {
    const { box, oauth, login } = await withOAuth();
    await login(entry(box, oauth, "first", { params: { login_hint: "a", tenant: "t" } }));
    const others = [
      { params: { tenant: "t", prompt: "login", login_hint: "a" } },
      { params: { login_hint: "b", tenant: "t" } },
      { params: { login_hint: "a", tenant: "t" }, resource: "urn:other" },
      {},
    ];
    const results = await Promise.all(others.map((settings, index) => works(box, entry(box, oauth, index, settings))));
    expect(results).toEqual([true, false, false, false]);
  });

  test("leave a login that has no id to the others, and do not go back to it", async () => {
    const { box, oauth, login, tokenFiles } = await loggedIn();
    const [file] = tokenFiles();
    writeFileSync(file, JSON.stringify({ ...stored(file), id: undefined }));
    const scoped = entry(box, oauth, "scoped", { scope: "write" });
    const logout = async () => (await run(box, ["logout", "remote", ...scoped])).stdout;
    await login(scoped);
    expect([await logout(), await logout()]).toEqual([
      "Logged out of remote.\n",
      "You were not logged in to remote.\n",
    ]);
    expect([await works(box, scoped), await works(box, [])]).toEqual([false, true]);
    await login(scoped);
    expect(await works(box, scoped)).toBe(true);
  });

  test("find a login that has no id only if it is their client's, and refresh it in place", async () => {
    const { box, oauth, tokenFiles } = await loggedIn();
    const [file] = tokenFiles();
    writeFileSync(file, JSON.stringify({ ...stored(file), id: undefined, refreshAt: 1 }));
    const [same, other] = [stored(file).client.client_id, "other"].map((clientId) =>
      entry(box, oauth, clientId, { clientId }),
    );
    expect([await works(box, other), await works(box, same), await works(box, same)]).toEqual([false, true, true]);
    expect([tokenFiles(), stored(file).refreshAt > 1]).toEqual([[file], true]);
    await run(box, ["logout", "remote", ...same]);
    expect(tokenFiles()).toEqual([]);
  });
});

test("after a logout the account's tools are shown nowhere", async () => {
  const { box } = await loggedIn();
  const running = await startHost(box);
  expect(await running.discover({ query: "echo" })).toContain("remote__echo");
  await run(box, ["logout", "remote"]);
  for (const host of [running, await startHost(box)])
    expect(await host.discover({ query: "echo" })).not.toContain("remote__echo");
});

test("a disabled entry can be logged out of", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  box.configure({ remote: { upstream: { url: oauth.server.url }, disabled: true } });
  expect(await run(box, ["logout", "remote"])).toMatchObject({ status: 0, stdout: "Logged out of remote.\n" });
  expect(tokenFiles()).toEqual([]);
});

test.each(["logout", "remove"])("%s deletes the login from before an edit, and no other config's", async (command) => {
  const { box, oauth, login, tokenFiles } = await loggedIn();
  const [before] = tokenFiles();
  await login(["--config", box.write("other.json", { remote: { upstream: { url: `${oauth.server.url}?other` } } })]);
  const others = tokenFiles().filter((file) => file !== before);
  box.configure({ remote: { upstream: { url: oauth.server.url, oauth: { scope: "write" } } } });
  await login();
  expect(tokenFiles()).toHaveLength(3);
  expect((await run(box, [command, "remote"])).status).toBe(0);
  expect(tokenFiles()).toEqual(others);
});

test("a logout leaves the login under another value of the entry's variable", async () => {
  const { box, oauth, login, tokenFiles } = await withOAuth();
  box.configure({ remote: { upstream: { url: `${oauth.server.url}?\${TEAM}` } } });
  await login([], { TEAM: "a" });
  const kept = tokenFiles();
  await login([], { TEAM: "b" });
  expect((await run(box, ["logout", "remote"], { env: { TEAM: "b" } })).stdout).toContain("Logged out");
  expect(tokenFiles()).toEqual(kept);
});

test.each(["logout", "remove"])(
  "%s after an edit leaves the earlier login to a config that uses it",
  async (command) => {
    const { box, oauth, tokenFiles } = await loggedIn();
    const other = ["--config", box.write("other.json", { remote: { upstream: { url: oauth.server.url } } })];
    expect(await echo(await startHost(box, { args: other }))).toBe("{}");
    box.configure({ remote: { upstream: { url: `${oauth.server.url}?edited` } } });
    expect((await run(box, [command, "remote"])).status).toBe(0);
    expect(await echo(await startHost(box, { args: other }))).toBe("{}");
    // The last entry to use it takes it along.
    box.write("other.json", { remote: { upstream: { url: `${oauth.server.url}?edited` } } });
    expect((await run(box, [command, "remote", ...other])).status).toBe(0);
    expect(tokenFiles()).toEqual([]);
  },
);

test("a logout in another config leaves the earlier login to the user's own, which has not used it yet", async () => {
  const { box, oauth, login } = await withOAuth();
  const other = (url) => ["--config", box.write("other.json", { remote: { upstream: { url } } })];
  await login(other(oauth.server.url));
  expect((await run(box, ["logout", "remote", ...other(`${oauth.server.url}?edited`)])).status).toBe(0);
  expect(await echo(await startHost(box))).toBe("{}");
});

test.each([
  ["still has the entry", ["remote"], 1],
  ["no longer has it", [], 0],
])("remove leaves a login only while the config that made it %s", async (_, names, left) => {
  const { box, oauth, login, tokenFiles } = await withOAuth();
  const entry = { upstream: { url: oauth.server.url } };
  await login(["--config", box.write("other.json", { remote: entry })]);
  box.write("other.json", Object.fromEntries(names.map((name) => [name, entry])));
  expect((await run(box, ["remove", "remote"])).status).toBe(0);
  expect(tokenFiles()).toHaveLength(left);
});

test("a login stays in use when its value becomes a variable's, until the entry is removed", async () => {
  const { box, oauth, login, tokenFiles } = await withOAuth();
  box.configure({ remote: { upstream: { url: `${oauth.server.url}?a` } } });
  await login();
  box.configure({ remote: { upstream: { url: `${oauth.server.url}?\${TEAM}` } } });
  expect(await echo(await startHost(box, { env: { TEAM: "a" } }))).toBe("{}");
  await run(box, ["logout", "remote"], { env: { TEAM: "b" } });
  expect(tokenFiles()).toHaveLength(1);
  await run(box, ["remove", "remote"], { env: { TEAM: "b" } });
  expect(tokenFiles()).toEqual([]);
});
