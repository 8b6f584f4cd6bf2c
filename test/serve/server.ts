import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { createParser } from "eventsource-parser";
import { expect, onTestFinished } from "vitest";
import { TokenStore } from "../../src/serve/http/auth/tokens.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";

export const ERAS = ["legacy", "modern"];
export const QUESTION = {
  method: "elicitation/create",
  params: { message: "Who?", requestedSchema: { type: "object", properties: {} } },
};

export const tokenFor = (box, user, profile = undefined) => new TokenStore(box.home).create(user, profile);

/** The built `mcp-facade serve` on loopback. It ends with the test, which fails if it met an internal error. */
export async function startServer(box, { port = 0, env = {} } = {}) {
  const args = [FACADE, "serve", "--listen", `127.0.0.1:${port}`];
  const child = spawn(process.execPath, args, { env: { ...box.env, ...env }, cwd: box.dir });
  const server = { child, exited: once(child, "exit"), stderr: "", url: "", port };
  onTestFinished(async () => {
    // Two signals skip the drain.
    child.kill("SIGTERM");
    child.kill("SIGINT");
    await server.exited;
    expect(server.stderr).not.toContain("internal error");
  });
  await new Promise((resolve, reject) => {
    server.exited.then(() => reject(new Error(server.stderr)));
    child.stderr.on("data", (chunk) => {
      server.stderr += chunk;
      server.url = /listening on (\S+)/.exec(server.stderr)?.[1] ?? "";
      if (server.url) resolve(undefined);
    });
  });
  server.port = Number(new URL(server.url).port);
  return server;
}

/** A server with one stdio mock, named `mock`. `as(user, options)` connects with a new token. */
export async function serveMock({ options = {}, settings = {}, config = {}, env = {} } = {}) {
  const box = sandbox();
  const mock = box.mock(options);
  const configure = (more = {}) =>
    box.configure({ mock: { upstream: mock.upstream, ...settings }, ...config, ...more });
  configure();
  const server = await startServer(box, { env });
  const as = (user, { profile = undefined, path = "", ...rest } = {}) =>
    connect(server.url + path, tokenFor(box, user, profile), rest);
  return { box, mock, server, configure, as };
}

/** Resolves at the response's headers. `messages` and `ids` grow as it arrives, and `done` resolves at its end. */
export function send(url, { method = "POST", headers = {}, body = undefined, ...options } = {}): Promise<Reply> {
  const all = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers };
  const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  const open = `${url}`.startsWith("https") ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    const request = open(url, { method, headers: given, agent: false, ...options });
    request.on("error", reject).end(typeof body === "object" ? JSON.stringify(body) : body);
    request.on("response", (response) => resolve(new Reply(response)));
  });
}

class Reply {
  status;
  headers;
  text = "";
  messages = [];
  ids = [];
  done;
  constructor(readonly response) {
    this.status = response.statusCode;
    this.headers = response.headers;
    const parser = createParser({
      onEvent: ({ id, data }) => {
        if (id) this.ids.push(id);
        if (data) this.messages.push(JSON.parse(data));
      },
    });
    response.setEncoding("utf8").on("error", () => {});
    response.on("data", (chunk) => {
      this.text += chunk;
      if (this.headers["content-type"] === "text/event-stream") parser.feed(chunk);
    });
    this.done = new Promise((resolve) => response.on("close", resolve)).then(() => {
      if (response.complete && this.headers["content-type"] === "application/json")
        this.messages.push(JSON.parse(this.text));
      return this.messages.at(-1);
    });
  }
}

/** A client on bare HTTP, so that tests see statuses, headers and streams. */
export async function connect(url, token, { era = "legacy", capabilities = {}, ...options } = {}) {
  const version = era === "modern" ? "2026-07-28" : "2025-11-25";
  const headers = { authorization: `Bearer ${token}`, "mcp-protocol-version": version };
  const envelope = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  let lastId = 0;
  const client = {
    url,
    token,
    headers,
    http: (method, more = {}, body = undefined, rest = {}) =>
      send(client.url, { method, headers: { ...headers, ...more }, body, ...options, ...rest }),
    post: (message, more = {}, rest = {}) => client.http("POST", more, { jsonrpc: "2.0", ...message }, rest),
    open(method, params = {}, more = {}, rest = {}) {
      if (era === "legacy") return client.post({ id: ++lastId, method, params }, more, rest);
      const body = { id: ++lastId, method, params: { ...params, _meta: { ...envelope, ...params._meta } } };
      return client.post(
        body,
        { "mcp-method": method, "mcp-name": params.name ?? params.uri ?? params.taskId, ...more },
        rest,
      );
    },
    start: (name, args = {}, params = {}) => client.open("tools/call", { name, arguments: args, ...params }),
    async result(method, params = {}, more = {}) {
      const reply = await client.open(method, params, more);
      const { result, error } = (await reply.done) ?? {};
      if (!result) throw new Error(`${reply.status}: ${error?.message ?? reply.text}`);
      return result;
    },
    tool: (name, args = {}) => client.result("tools/call", { name, arguments: args }),
    text: async (name, args = {}) => (await client.tool(name, args)).content.map(({ text }) => text).join("\n"),
  };
  if (era === "modern") return client;
  const clientInfo = { name: "test", version: "1" };
  const hello = await client.open("initialize", { protocolVersion: version, capabilities, clientInfo });
  await hello.done;
  if (hello.status !== 200) throw new Error(`${hello.status}: ${hello.text}`);
  headers["mcp-session-id"] = hello.headers["mcp-session-id"];
  await (await client.post({ method: "notifications/initialized" })).done;
  return client;
}
