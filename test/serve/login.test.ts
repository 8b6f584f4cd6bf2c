import { execFile } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../support/host.ts";
import { identityProvider } from "../support/identity-provider.ts";
import { listen, mockHttp } from "../support/mock-http.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { connect, serveMock, startServer, tokenFor } from "./server.ts";

const BROWSER = join(ROOT, "test/support/browser.mjs");

test.each([
  { era: "legacy", mode: "legacy" },
  { era: "modern", mode: { pin: "2026-07-28" } },
])("the official client finds the provider, logs in and makes a $era call", async ({ mode }) => {
  const { issuer } = await identityProvider();
  const { server, configure } = await serveMock();
  configure({ $serve: { oidc: { issuer, audience: server.url, scopes: ["openid"] } } });
  const { authProvider, callback } = await browserLogin();
  const open = async (transport) => {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    onTestFinished(() => client.close());
    await client.connect(transport);
    return client;
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(server.url), { authProvider });

  const first = transport();
  await expect(open(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(await callback);
  const result = await (await open(transport())).callTool({ name: "call", arguments: { tool: "mock__count" } });
  expect(result.content).toEqual([{ type: "text", text: "1" }]);
});

test("login --user serves that user alone, and the operator's own login serves none", async () => {
  const { issuer, claimsOf } = await identityProvider();
  const upstream = await mockHttp({
    intercept(request, response) {
      if (request.url.includes("oauth-protected-resource")) {
        const metadata = { resource: upstream.url, authorization_servers: [issuer], scopes_supported: ["read"] };
        return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(metadata));
      }
      return !claimsOf(request.headers.authorization?.slice(7)) && response.writeHead(401).end();
    },
  });
  const box = sandbox();
  box.configure({ remote: { upstream: { url: upstream.url } } });
  const { url } = await startServer(box);
  const [ana, bo] = await Promise.all(["ana", "bo"].map((user) => connect(url, tokenFor(box, user))));
  const env = { BROWSER: box.write("browser", `#!/bin/sh\nexec "${process.execPath}" "${BROWSER}" "$1"\n`, 0o755) };
  for (const options of [[], ["--user", "ana"]])
    expect(await run(box, ["login", "remote", ...options], { env })).toMatchObject({ status: 0 });

  expect(await ana.text("remote__echo")).toBe("{}");
  expect(await bo.text("remote__echo")).toContain("mcp-facade login remote --user=bo");
  await run(box, ["logout", "remote", "--user", "ana"]);
  expect(await ana.text("remote__echo")).toContain("--user=ana");
  expect(JSON.stringify(upstream.requests)).not.toContain("mcpf_");
});

/** What a host gives the SDK for OAuth. `callback` resolves to the parameters that the browser comes back with. */
async function browserLogin() {
  const { origin, server } = await listen((_, response) => response.end());
  const callback = once(server, "request").then(([{ url }]) => new URL(url, origin).searchParams);
  const redirectUrl = `${origin}/callback`;
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", application_type: "native" },
    redirectToAuthorization: (address) => void execFile(process.execPath, [BROWSER, `${address}`], { env: {} }),
  };
  const saved = new Map();
  for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    authProvider[name] = () => saved.get(name);
    authProvider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => void saved.set(name, value);
  }
  return { authProvider, callback };
}
