import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { listen, mockHttp } from "./mock-http.ts";

/** For the environment of a `login`. */
export const BROWSER = `"${process.execPath}" "${join(import.meta.dirname, "browser.mjs")}"`;

export const sendJson = (response, status, body) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/**
 * The mock MCP server behind a strict authorization server, at an origin of its own. A refresh token is good once,
 * and a second use revokes every token. The tool `count` needs the scope `write`.
 * `oauth.intercept(request, response)` may be set at any time, and sees the authorization server's requests first.
 * `metadata`, `tokens`, `about` and `registered` are added to its replies. `isOpen(request)` needs no token.
 */
export async function mockOAuth({
  style,
  metadata = {},
  tokens = {},
  about = {},
  registered = {},
  encode = JSON.stringify,
  isOpen,
  client,
  issuer,
} = {}) {
  const clients = new Map(client && [[client.id, client]]);
  const codes = new Map();
  const accessTokens = new Map();
  const refreshTokens = new Map();
  const requests = [];

  const issue = (response, scope) => {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    accessTokens.set(access_token, scope);
    refreshTokens.set(refresh_token, scope);
    response.end(encode({ token_type: "Bearer", expires_in: 3600, access_token, refresh_token, ...tokens }));
  };
  const routes = {
    "/.well-known/oauth-authorization-server": (_, response) =>
      sendJson(response, 200, {
        issuer: oauth.issuer,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${oauth.issuer}/token`,
        registration_endpoint: client ? undefined : `${oauth.issuer}/register`,
        response_types_supported: ["code"],
        ...metadata,
      }),
    "/register": ({ body }, response) => {
      const client_id = randomUUID();
      clients.set(client_id, { redirect: JSON.parse(body).redirect_uris[0] });
      sendJson(response, 201, { ...JSON.parse(body), client_id, ...registered });
    },
    "/authorize": ({ params }, response) => {
      if (clients.get(params.client_id)?.redirect !== params.redirect_uri) return response.writeHead(400).end();
      const code = randomUUID();
      codes.set(code, params);
      response.writeHead(302, { location: `${params.redirect_uri}?code=${code}&state=${params.state}` }).end();
    },
    "/token": ({ params, headers }, response) => {
      if (client && headers.authorization !== `Basic ${btoa(`${client.id}:${client.secret}`)}`) {
        return sendJson(response, 401, { error: "invalid_client", error_description: `${headers.authorization}` });
      }
      const approved = codes.get(params.code);
      codes.delete(params.code);
      const challenge = createHash("sha256").update(`${params.code_verifier}`).digest("base64url");
      if (approved?.code_challenge === challenge) return issue(response, approved.scope);
      const scope = refreshTokens.get(params.refresh_token);
      if (refreshTokens.delete(params.refresh_token)) return issue(response, scope);
      oauth.revoke();
      sendJson(response, 400, { error: "invalid_grant", error_description: `bad token ${params.refresh_token}` });
    },
  };
  const { origin, server: listener } = await listen(async (incoming, response) => {
    const { pathname: path, search } = new URL(incoming.url, origin);
    const body = await text(incoming);
    const request = {
      path,
      body,
      headers: incoming.headers,
      params: Object.fromEntries(new URLSearchParams(search || body)),
    };
    requests.push(request);
    if (await oauth.intercept?.(request, response)) return;
    if (routes[path]) routes[path](request, response);
    else response.writeHead(404).end();
  });

  const server = await mockHttp({
    style,
    intercept(request, response) {
      const { url, headers, params } = request;
      if (url === "/about") {
        return sendJson(response, 200, { resource: server.origin, authorization_servers: [oauth.issuer], ...about });
      }
      if (isOpen?.(request)) return false;
      const refuse = (status, detail) =>
        response
          .writeHead(status, { "www-authenticate": `Bearer resource_metadata="${server.origin}/about", ${detail}` })
          .end();
      const scope = accessTokens.get(headers.authorization?.replace("Bearer ", ""));
      if (scope === undefined) return refuse(401, 'scope="read"');
      return (
        params?.name === "count" &&
        !scope.includes("write") &&
        refuse(403, `error="insufficient_scope", scope="${oauth.writeScope}"`)
      );
    },
  });
  const oauth = {
    server,
    listener,
    issuer: issuer ?? origin,
    requests,
    intercept: undefined,
    writeScope: "write",
    refreshes: () => requests.filter(({ params }) => params.grant_type === "refresh_token"),
    expire: () => accessTokens.clear(),
    revoke() {
      accessTokens.clear();
      refreshTokens.clear();
    },
  };
  return oauth;
}
