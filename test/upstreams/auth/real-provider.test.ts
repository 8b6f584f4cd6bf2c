import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { run, startHost } from "../../support/host.ts";
import { identityProvider } from "../../support/identity-provider.ts";
import { listen, mockHttp } from "../../support/mock-http.ts";
import { BROWSER, sendJson } from "../../support/mock-oauth.ts";
import { skipUnlessLinux } from "../../support/platform.ts";
import { sandbox } from "../../support/sandbox.ts";
import { echo } from "./oauth-setup.ts";

/** The mock server, which takes only the provider's tokens for its own address. */
async function behind(identity, oauth = {}) {
  const [seen, expired] = [new Map(), new Set()];
  const server = await mockHttp({
    intercept({ url, headers }, response) {
      if (url.includes("oauth-protected-resource")) {
        const about = { resource: server.url, authorization_servers: [identity.issuer], scopes_supported: ["read"] };
        return sendJson(response, 200, about);
      }
      const claims = identity.claimsOf(headers.authorization?.slice("Bearer ".length));
      if (claims?.aud !== server.url || claims.scope !== "read" || expired.has(claims.jti))
        return response.writeHead(401).end();
      seen.set(claims.jti, claims.sub);
    },
  });
  const box = sandbox();
  box.configure({ remote: { upstream: { url: server.url, oauth } } });
  const { status, stderr } = await run(box, ["login", "remote"], { env: { BROWSER } });
  expect(status, stderr).toBe(0);
  const expire = () => [...seen.keys()].map((id) => expired.add(id));
  return { box, server, expire, users: () => new Set(seen.values()) };
}

test("four gateways that refresh at once spend each rotating token once", async () => {
  const identity = await identityProvider();
  const { box, expire, users } = await behind(identity, { params: { login_hint: "second" } });
  const hosts = await Promise.all([1, 2, 3, 4].map(() => startHost(box)));
  for (let round = 0; round < 5; round++) {
    expire();
    expect(await Promise.all([...hosts, ...hosts].map(echo))).toEqual(Array(8).fill("{}"));
  }
  expect(identity.grants).toEqual(["authorization_code", ...Array(5).fill("refresh_token")]);
  expect(users()).toEqual(new Set(["second"]));
});

test("a login outlives a kill of the gateway and all its descendants in mid-refresh", async () => {
  skipUnlessLinux("it reads /proc");
  let rotated = (_answer) => {};
  const identity = await identityProvider({
    beforeAnswer: ({ oidc }) => oidc?.params?.grant_type === "refresh_token" && new Promise(rotated),
  });
  const { box, expire } = await behind(identity);
  const host = await startHost(box);
  expect(await echo(host)).toBe("{}");
  const held = new Promise((resolve) => {
    rotated = resolve;
  });
  expire();
  void echo(host);
  const answer = await held;
  const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  await expect.poll(() => childrenOf(host.child.pid)).toEqual([]);
  host.child.kill("SIGKILL");
  await host.exited;
  rotated = (go) => go();
  answer();

  const next = await startHost(box);
  expect(await echo(next)).toBe("{}");
  expire();
  expect(await echo(next)).toBe("{}");
  expect(identity.grants).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
});

test.each(["a+b/c=d", "100% :"])("a registered client's secret may be %j", async (client_secret) => {
  const { server, close } = await listen(() => {});
  const callbackPort = server.address().port;
  close();
  const redirect_uris = [`http://localhost:${callbackPort}/callback`];
  const identity = await identityProvider({
    clients: [
      { client_id: "ours", client_secret, redirect_uris, grant_types: ["authorization_code", "refresh_token"] },
    ],
  });
  const { box, expire } = await behind(identity, { clientId: "ours", clientSecret: client_secret, callbackPort });
  expire();
  expect(await echo(await startHost(box))).toBe("{}");
});

test("the provider gives a test a token for a resource without a login", async () => {
  const identity = await identityProvider();
  const token = await identity.accessToken("https://gateway.example/mcp", { user: "other", scope: "read" });
  const claims = { iss: identity.issuer, aud: "https://gateway.example/mcp", sub: "other", scope: "read" };
  expect(identity.claimsOf(token)).toMatchObject(claims);
  expect((await (await fetch(identity.jwksUri)).json()).keys).toHaveLength(1);
});
