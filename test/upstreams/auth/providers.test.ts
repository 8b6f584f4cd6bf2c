// The ways in which real providers depart from the standards, played by the mock.
import { expect, test } from "vitest";
import { readChallenge } from "../../../src/upstreams/auth/oauth/challenge.ts";
import { startHost } from "../../support/host.ts";
import { sendJson } from "../../support/mock-oauth.ts";
import { echo, loggedIn, withOAuth } from "./oauth-setup.ts";

const asked = (oauth, path = "/authorize") => oauth.requests.findLast((request) => request.path === path).params;

async function worksAfterExpiry({ box, oauth }) {
  oauth.expire();
  expect(await echo(await startHost(box))).toBe("{}");
}

test("Google is asked for offline access in its own way", async () => {
  const metadata = { issuer: "https://accounts.google.com" };
  const { oauth } = await loggedIn({ metadata }, { oauth: { scope: "read offline_access" } });
  expect(asked(oauth)).toMatchObject({ access_type: "offline", prompt: "consent", scope: "read" });
});

test.each([
  [{ metadata: { issuer: "https://login.microsoftonline.com/tenant/v2.0" } }, "read offline_access"],
  [{ about: { resource: "api://notes" } }, "api://notes/read offline_access"],
])("Entra gets neither a resource nor a consent prompt: %j", async (options, scope) => {
  const setup = await loggedIn({ ...options, tokens: { scope: "another form", expires_in: "3599" } });
  await worksAfterExpiry(setup);
  expect([asked(setup.oauth).scope, asked(setup.oauth, "/token").scope]).toEqual([scope, scope]);
  expect(setup.oauth.requests.filter(({ params }) => params.resource || params.prompt)).toEqual([]);
});

test("params are added to the request, replace its defaults, and cannot replace its safeguards", async () => {
  const params = { audience: "a b&c", max_age: 0, prompt: "" };
  const { oauth } = await loggedIn({ metadata: { scopes_supported: ["offline_access"] } }, { oauth: { params } });
  expect(asked(oauth)).toMatchObject({ audience: "a b&c", max_age: "0", scope: "read offline_access" });
  expect(asked(oauth)).not.toHaveProperty("prompt");
  const { login } = await withOAuth({}, { oauth: { params: { state: "fixed" } } });
  expect((await login()).stderr).toContain('"params" must not set');
});

test.each([false, "urn:notes"])(
  "oauth.resource %j holds for every request, whatever the server names",
  async (resource) => {
    const about = { resource: "https://elsewhere.example" };
    expect((await (await withOAuth({ about })).login()).stderr).toMatch(/another server.*set oauth.resource/);
    const setup = await loggedIn({ about }, { oauth: { resource } });
    await worksAfterExpiry(setup);
    const sent = setup.oauth.requests.filter(({ path }) => ["/authorize", "/token"].includes(path));
    expect(sent.map(({ params }) => params.resource)).toEqual(Array(3).fill(resource || undefined));
  },
);

test("a server that names no resource is asked for by its address, without the query", async () => {
  const { box, oauth, login } = await withOAuth({ about: { resource: undefined } });
  box.configure({ remote: { upstream: { url: `${oauth.server.url}?key=k` } } });
  await login();
  expect(asked(oauth).resource).toBe(oauth.server.url);
});

test("a missing iss is refused where the provider promises one", async () => {
  const { oauth, login } = await withOAuth({ metadata: { authorization_response_iss_parameter_supported: true } });
  expect(await login()).toMatchObject({ status: 1, stderr: expect.stringContaining("(iss)") });
  expect(oauth.requests.map(({ path }) => path)).not.toContain("/token");
});

test("blank fields, odd types and another issuer do no harm", async () => {
  const blanks = {
    scopes_supported: null,
    jwks_uri: "",
    response_types_supported: null,
    code_challenge_methods_supported: [],
  };
  await worksAfterExpiry(
    await loggedIn({
      metadata: { ...blanks, issuer: "https://other.example" },
      about: { scopes_supported: null, resource_documentation: "" },
      registered: { client_secret: "", client_uri: "", contacts: null, client_id_issued_at: "now" },
      tokens: { token_type: undefined, expires_in: null, id_token: null, scope: ["read"] },
    }),
  );
});

test.each([
  ["a form, as GitHub sends", (tokens) => `${new URLSearchParams({ ...tokens, scope: "read,write" })}`],
  [
    "a user's part, as Slack sends",
    (tokens) => JSON.stringify({ ok: true, authed_user: { ...tokens, scope: "read,write" } }),
  ],
])("tokens are found in %s", async (_, encode) => {
  const setup = await loggedIn({ encode });
  await worksAfterExpiry(setup);
  expect(asked(setup.oauth, "/token").scope).toBe("read write");
});

test.each([
  [
    200,
    { error: "bad_refresh_token", error_description: "Its words." },
    /bad_refresh_token Its words.*\nmcp-facade login/,
  ],
  [200, { ok: false, error: "invalid_refresh_token" }, /invalid_refresh_token.*\nmcp-facade login/],
  [
    400,
    { error: "interaction_required", error_description: null, error_uri: "" },
    /interaction_required.*\nmcp-facade login/,
  ],
  [401, { error: { code: "expired", message: "Its words." } }, /expired Its words.*\nmcp-facade login/],
  [200, { ok: false, error: "ratelimited" }, /ratelimited.*The login is kept/],
  [503, { error: "invalid_grant" }, /The login is kept/],
  [200, { token: "a-token-by-another-name" }, /answered with only \{token\}/],
])("a refusal keeps its own words, and the tokens: %i %j", async (status, body, text) => {
  const { box, oauth } = await loggedIn();
  const host = await startHost(box);
  oauth.expire();
  oauth.intercept = (_request, response) => sendJson(response, status, body);
  expect(await echo(host)).toMatch(text);
  oauth.intercept = undefined;
  expect(await echo(host)).toBe("{}");
});

test("a refresh repeats the scope, unless the provider refuses that", async () => {
  const setup = await loggedIn();
  setup.oauth.intercept = ({ params }, response) =>
    params.scope && sendJson(response, 400, { error: "invalid_request" });
  await worksAfterExpiry(setup);
  expect(setup.oauth.refreshes().map(({ params }) => params.scope)).toEqual(["read", undefined]);
});

test("a client's secret is sent in the way that the provider takes, whatever it has said", async () => {
  const setup = await withOAuth({ registered: { client_secret: "a-given-secret" } });
  setup.oauth.intercept = ({ path, params }, response) =>
    path === "/token" && !params.client_secret && sendJson(response, 401, { error: "invalid_client" });
  expect((await setup.login()).status).toBe(0);
  await worksAfterExpiry(setup);
  expect(setup.oauth.refreshes()).toHaveLength(1);
});

test("a registration is tried with localhost, and a closed one is explained", async () => {
  const { oauth, login } = await withOAuth();
  let refused = "127.0.0.1";
  oauth.intercept = ({ path, body }, response) =>
    path === "/register" && body.includes(refused) && response.writeHead(403).end("Forbidden");
  expect((await login()).status).toBe(0);
  refused = "mcp-facade";
  expect((await login()).stderr).toContain("(HTTP 403: Forbidden). It may admit only clients that it knows");
});

test("a login goes by the challenge of a server that refuses only calls, and runs no tool", async () => {
  const { box, oauth, login } = await withOAuth({ isOpen: ({ method }) => method !== "tools/call" });
  const host = await startHost(box);
  expect(await echo(host)).toContain("mcp-facade login remote");
  expect((await login()).status).toBe(0);
  expect([asked(oauth).scope, oauth.server.calls().length]).toEqual(["read", 1]);
  expect(await echo(host)).toMatch(/^\{\}/);
});

test.each([
  ['Basic scope="no", Bearer error_description="needs scope=all", Scope = "a b"', { scope: "a b" }],
  [
    "bearer other_scope=x,resource_metadata=https://a.example/m,scope=a",
    { resourceMetadata: "https://a.example/m", scope: "a" },
  ],
  ['Bearer realm="a \\"scope=b\\""', {}],
])("a challenge is read by its parameters: %s", (header, challenge) => {
  expect(readChallenge(header)).toEqual(challenge);
});
