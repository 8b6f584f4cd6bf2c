import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { certificate, lacksOpenssl } from "../support/certificate.ts";
import { run, startHost } from "../support/host.ts";
import { listen, mockHttp } from "../support/mock-http.ts";
import { BROWSER, sendJson } from "../support/mock-oauth.ts";
import { skipUnlessLinux } from "../support/platform.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";
import { echo, loggedIn, withOAuth } from "../upstreams/auth/oauth-setup.ts";

/** A login that waits for its user. `back` is where the browser is sent once they approve. */
async function startLogin(box, args = ["--no-browser"], env = {}) {
  const child = spawn(process.execPath, [FACADE, "login", "remote", ...args], { env: { ...box.env, ...env } });
  onTestFinished(() => void child.kill());
  const login = { child, stderr: "", status: once(child, "close").then(([status]) => status), back: undefined };
  child.stderr.on("data", (chunk) => {
    login.stderr += chunk;
  });
  await expect.poll(() => login.stderr).toContain("Paste");
  const approval = await fetch(/^http\S+/m.exec(login.stderr)[0], { redirect: "manual" });
  login.back = new URL(approval.headers.get("location"));
  return login;
}

async function takenPort() {
  const { server, close } = await listen(() => {});
  return { port: server.address().port, free: close };
}

test("a login stores owner-only tokens, and sends the configured headers to the server alone", async () => {
  const { box, oauth, login, tokenFiles } = await withOAuth({}, { headers: { "X-Api-Key": "key-for-the-server" } });
  const { status, stdout } = await login(["--json"]);
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { server: "remote", loggedIn: true }]);
  expect(existsSync(box.catalogFile("remote"))).toBe(true);
  const [file] = tokenFiles();
  expect(JSON.parse(readFileSync(file, "utf8"))).toMatchObject({ format: 1, url: oauth.server.url, scope: "read" });
  if (process.platform !== "win32")
    expect([file, dirname(file)].map((path) => statSync(path).mode & 0o77)).toEqual([0, 0]);
  oauth.expire();
  expect(await echo(await startHost(box))).toBe("{}");
  expect(oauth.refreshes()).toMatchObject([{ params: { resource: oauth.server.origin } }]);
  expect(JSON.stringify(oauth.requests)).not.toContain("key-for-the-server");
  expect(oauth.server.requests.filter(({ headers }) => !headers["x-api-key"])).toEqual([]);
});

test("an authorization server at the server's own origin gets no configured header either", async () => {
  const { box, login } = await withOAuth();
  const server = await mockHttp({
    intercept: ({ url }, response) => response.writeHead(url === "/mcp" ? 401 : 404).end(),
  });
  box.configure({ remote: { upstream: { url: server.url, headers: { "X-Api-Key": "k" } } } });
  expect(await login()).toMatchObject({ status: 1, stderr: expect.stringContaining("publishes no OAuth metadata") });
  const others = server.requests.filter(({ url }) => !/^\/mcp|protected-resource/.test(url));
  expect(others.map(({ url }) => url)).toContain("/register");
  expect(others.filter(({ headers }) => headers["x-api-key"])).toEqual([]);
});

test("a server that refuses the new token fails the command", async () => {
  const { login } = await withOAuth({ tokens: { access_token: "not-known-to-the-server" } });
  expect(await login()).toMatchObject({ status: 1, stderr: expect.stringContaining("unauthorized (HTTP 401)") });
});

test("the address can be pasted, and another login's is refused", async () => {
  const { box } = await withOAuth();
  const login = await startLogin(box);
  login.child.stdin.write(`${login.back.href.replace("state=", "state=old")}\n`);
  await expect.poll(() => login.stderr).toContain("not this login's");
  login.child.stdin.write(`  "${login.back.href}"\r\n`);
  expect(await login.status).toBe(0);
  expect(await echo(await startHost(box))).toBe("{}");
});

test("neither a wrong state, a second login nor a missing browser disturbs a login", async () => {
  const { box, oauth, login: second } = await withOAuth();
  const first = await startLogin(box, [], { BROWSER: "no-such-browser" });
  await expect.poll(() => first.stderr).toContain("no browser opened");
  expect((await fetch(first.back.href.replace(/state=.*/, "state=wrong"))).status).toBe(400);
  expect(oauth.requests.map(({ path }) => path)).not.toContain("/token");
  expect(await second()).toMatchObject({ status: 1, stderr: expect.stringContaining("another login") });
  expect(await (await fetch(first.back)).text()).toContain("You are logged in to remote");
  expect(await first.status).toBe(0);
});

test.each([
  [{ code: "", error: "access_denied", error_description: "<b>no</b>\x1b[2J" }, "access_denied <b>no</b>"],
  [{ iss: "<b>elsewhere" }, "came from <b>elsewhere"],
])("a refusal is shown as text, and the earlier login stays: %j", async (changes, cause) => {
  const { box } = await loggedIn();
  const login = await startLogin(box);
  for (const [name, value] of Object.entries(changes)) login.back.searchParams.set(name, value);
  const page = await (await fetch(login.back)).text();
  expect(page).toContain("&#60;b&#62;");
  expect(page).not.toContain("<b>");
  expect(await login.status).toBe(1);
  expect(login.stderr).toContain(cause);
  expect(login.stderr).not.toContain("\x1b");
  expect(await echo(await startHost(box))).toBe("{}");
});

test("a second login works while the first one's port is taken", async () => {
  const { oauth, login } = await loggedIn();
  const { port } = new URL(oauth.requests.find(({ path }) => path === "/authorize").params.redirect_uri);
  const { server } = await listen(() => {});
  await once(server.close().listen(Number(port), "127.0.0.1"), "listening");
  expect((await login()).status).toBe(0);
});

test("a pre-registered client uses its fixed port, and its secret is neither stored nor shown", async () => {
  const { port, free } = await takenPort();
  const client = { id: "ours", secret: "hush-hush-hush", redirect: `http://localhost:${port}/callback` };
  const settings = { clientId: client.id, clientSecret: client.secret, callbackPort: port, scope: "read write" };
  const { box, oauth, login, tokenFiles } = await withOAuth({ client }, { oauth: settings });
  expect((await login()).stderr).toContain(`port ${port} (oauth.callbackPort): another program uses it`);
  free();
  expect((await login()).status).toBe(0);
  expect(readFileSync(tokenFiles()[0], "utf8")).not.toContain(client.secret);
  const host = await startHost(box);
  oauth.expire();
  expect((await host.call("remote__count")).isError).toBeFalsy();
  client.secret = "rotated";
  oauth.expire();
  expect(await echo(host)).toContain("invalid_client Basic ***");
  expect(tokenFiles()).toHaveLength(1);
});

test("a provider that registers no clients is told from other failures", async () => {
  const { login } = await withOAuth({ client: { id: "someone" } });
  expect(await login()).toMatchObject({ status: 1, stderr: expect.stringContaining("set oauth.clientId") });
});

test("only a web address is opened", async () => {
  const { box, login } = await withOAuth({ metadata: { authorization_endpoint: "file:///no/such/program" } });
  const browser = box.write("browser.cjs", 'require("node:fs").writeFileSync(__filename + ".ran", "")');
  const { status, stderr } = await login([], { BROWSER: `"${process.execPath}" "${browser}"` });
  expect([status, existsSync(`${browser}.ran`)]).toEqual([1, false]);
  expect(stderr).toContain("file: address");
});

test("without $BROWSER, the system's opener is used", async () => {
  skipUnlessLinux("it stands in for xdg-open");
  const { box, login } = await withOAuth();
  const opener = box.write("bin/xdg-open", `#!${process.execPath}\nfetch(process.argv[2]);`, 0o755);
  expect((await login([], { BROWSER: "", PATH: dirname(opener) })).status).toBe(0);
});

test("login and refresh go through the proxy", async () => {
  const { box, oauth, login } = await withOAuth({ issuer: "http://auth.invalid" });
  const proxy = await listen(() => {});
  proxy.server.on("connect", (_request, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(oauth.listener.address().port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  const env = { HTTP_PROXY: proxy.origin };
  expect((await login([], env)).status).toBe(0);
  oauth.expire();
  expect(await echo(await startHost(box, { env }))).toBe("{}");
  expect(oauth.refreshes()).toMatchObject([{ headers: { host: "auth.invalid" } }]);
});

test("a wrong server is named, and a logout without a login is no failure", async () => {
  const { box, oauth } = await withOAuth();
  box.configure({ remote: { upstream: { url: oauth.server.url } }, local: { upstream: box.mock().upstream } });
  expect((await run(box, ["login", "remot"])).stderr).toContain('Did you mean "remote"');
  expect((await run(box, ["login", "local"])).stderr).toContain("only HTTP servers");
  expect((await run(box, ["login"])).status).toBe(2);
  const { status, stdout } = await run(box, ["logout", "remote", "--json"]);
  expect([status, JSON.parse(stdout)]).toEqual([0, { server: "remote", wasLoggedIn: false }]);
});

test.skipIf(lacksOpenssl).each(["issuer", "registration_endpoint", "authorization_endpoint", "token_endpoint"])(
  "an https: server's login sends nothing to an http: %s",
  async (weak) => {
    const box = sandbox();
    const { key, cert } = certificate(box);
    const reached = [];
    const plain = await listen((request, response) => response.end(`${reached.push(request.url)}`));
    const at = (name) => `${name === weak ? plain.origin : origin}${name === "issuer" ? "" : `/${name}`}`;
    const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
      const { pathname, searchParams: query } = new URL(request.url, origin);
      if (pathname.includes("oauth-protected-resource"))
        return sendJson(response, 200, { resource: origin, authorization_servers: [at("issuer")] });
      if (pathname.includes("oauth-authorization-server")) {
        const names = ["issuer", "registration_endpoint", "authorization_endpoint", "token_endpoint"];
        const addresses = Object.fromEntries(names.map((name) => [name, at(name)]));
        return sendJson(response, 200, { ...addresses, response_types_supported: ["code"] });
      }
      if (pathname === "/registration_endpoint") return sendJson(response, 201, { client_id: "c", redirect_uris: [] });
      if (pathname !== "/authorization_endpoint") return response.writeHead(401).end();
      response.writeHead(302, { location: `${query.get("redirect_uri")}?code=c&state=${query.get("state")}` }).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const origin = `https://127.0.0.1:${server.address().port}`;
    box.configure({ remote: { upstream: { url: `${origin}/mcp` } } });
    const { status, stderr } = await run(box, ["login", "remote"], { env: { BROWSER, NODE_EXTRA_CA_CERTS: cert } });
    expect({ status, reached }).toEqual({ status: 1, reached: [] });
    expect(stderr).toContain("only https: will do");
  },
);
