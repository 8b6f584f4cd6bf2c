import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { jsonOf, startHost, textOf } from "../support/host.ts";
import { listen, mockHttp } from "../support/mock-http.ts";
import { sandbox } from "../support/sandbox.ts";

async function behindGateway(options, upstream = {}, box = sandbox()) {
  const server = await mockHttp(options);
  box.configure({
    remote: { upstream: { url: server.url, transport: options?.style === "sse" ? "sse" : undefined, ...upstream } },
  });
  return { box, server, host: await startHost(box) };
}

const isCall = (request) => request.method === "tools/call";
const sendJson = (response, status, body) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

test("every request carries the configured headers, and the session is ended at exit", async () => {
  const { server, host } = await behindGateway({}, { headers: { "X-Api-Key": "k" } });
  await host.call("remote__echo");
  await host.close();
  expect(new Set(server.requests.map((request) => `${request.verb} ${request.headers["x-api-key"]}`))).toEqual(
    new Set(["POST k", "GET k", "DELETE k"]),
  );
  expect(server.calls()[0].headers["mcp-protocol-version"]).toBe("2025-11-25");
});

test("a redirect is followed within the origin, and nothing is sent to another", async () => {
  const elsewhere = await mockHttp();
  let target = "/moved";
  const intercept = (request, response) =>
    request.url === "/mcp" && response.writeHead(307, { location: target }).end();
  const { host } = await behindGateway({ intercept }, { headers: { "X-Api-Key": "k" } });
  expect(jsonOf(await host.call("remote__echo", { a: 1 }))).toEqual({ a: 1 });
  target = elsewhere.url;
  expect(textOf(await host.call("remote__echo"))).toContain(`a redirect to ${elsewhere.url}.`);
  expect(elsewhere.requests).toEqual([]);
});

test.each([
  ["nothing listens", undefined, /cannot reach .*ECONNREFUSED/],
  ["the path is wrong", (_, response) => response.writeHead(404).end("no such page"), /HTTP 404.*no such page/],
  [
    "it is a web page",
    (_, response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>"),
    /not a JSON object: <html>/,
  ],
  ["the key is refused", (_, response) => response.writeHead(401).end(), /HTTP 401/],
])("the cause is named when %s", async (_, intercept, cause) => {
  const { server, host } = await behindGateway({ intercept }, { headers: { Authorization: "Bearer wrong-key" } });
  if (!intercept) server.close();
  const text = textOf(await host.call("remote__echo"));
  expect(text).toMatch(cause);
  expect(text).not.toContain("outcome is unknown");
});

describe("a lost session", () => {
  test.each([{ lostStatus: 404 }, { lostStatus: 400 }, { style: "sse" }])(
    "is renewed once, and one result says so: %j",
    async (options) => {
      const { server, host } = await behindGateway(options);
      await host.call("remote__count");
      server.sessions.clear();
      const counts = await Promise.all([1, 2, 3].map(async () => textOf(await host.call("remote__count"))));
      expect(counts.map((text) => text[0]).sort()).toEqual(["1", "2", "3"]);
      expect(counts.filter((text) => text.includes("forgot its session"))).toHaveLength(1);
      expect(server.sessions.size).toBe(1);
    },
  );

  test("is not renewed for ever", async () => {
    const { server, host } = await behindGateway({
      intercept: (request, response) => isCall(request) && response.writeHead(404).end(),
    });
    expect((await host.call("remote__count")).isError).toBe(true);
    expect(server.calls()).toHaveLength(2);
  });
});

describe("a call that may have run", () => {
  test.each([
    ["the socket is destroyed", (response) => response.destroy()],
    ["the stream breaks", (response) => openStream(response).write(": hello\n\n", () => response.destroy())],
    ["the stream just ends", (response) => openStream(response).end()],
    ["the stream cannot be resumed", (response) => openStream(response).end("id: 1\nretry: 10\ndata:\n\n")],
    ["a proxy answers 502", (response) => response.writeHead(502).end()],
  ])("fails, and is not repeated, when %s", async (_, drop) => {
    let dropped = false;
    const intercept = (request, response) => {
      if (request.headers["last-event-id"]) return response.writeHead(404).end();
      if (!isCall(request) || dropped) return false;
      dropped = true;
      drop(response);
      return true;
    };
    const { server, host } = await behindGateway({ intercept });
    expect(textOf(await host.call("remote__count"))).toMatch(/"remote".*outcome is unknown/s);
    expect(server.calls()).toHaveLength(1);
    expect(textOf(await host.call("remote__count"))).toBe("1");
  });

  test("is taken up again where the server numbers its events", async () => {
    const intercept = (request, response) => {
      if (isCall(request)) return openStream(response).end(`id: call-${request.id}\nretry: 10\ndata:\n\n`);
      const id = request.headers["last-event-id"]?.replace("call-", "");
      return (
        id && openStream(response).end(`data: {"jsonrpc":"2.0","id":${id},"result":{"content":[],"resumed":true}}\n\n`)
      );
    };
    const { server, host } = await behindGateway({ intercept });
    expect(await host.call("remote__count")).toEqual({ content: [], resumed: true });
    expect(server.calls()).toHaveLength(1);
  });

  test("fails when the old transport's stream drops, and the next call reconnects", async () => {
    const { server, host } = await behindGateway({ style: "sse" });
    const hanging = host.call("remote__hang");
    await expect.poll(server.calls).toHaveLength(1);
    for (const session of server.sessions.values()) session.stream.destroy();
    expect(textOf(await hanging)).toContain("outcome is unknown");
    expect(textOf(await host.call("remote__count"))).toMatch(/^1\n.*state that it held is gone/);
  });
});

test("the server's own stream is opened again after it drops", async () => {
  const { server, host } = await behindGateway();
  await host.call("remote__echo");
  const [session] = server.sessions.values();
  await expect.poll(() => session.stream).toBeDefined();
  session.stream.destroy();
  await expect.poll(() => session.stream.destroyed).toBe(false);
  await host.call("remote__notify", {
    method: "notifications/message",
    params: { level: "info", data: "late" },
    unasked: true,
  });
  await expect.poll(() => host.heard("notifications/message")).toEqual([{ level: "info", data: "late" }]);
});

describe.each(["stream", "sse"])("credentialId, over %s", (style) => {
  /** An `omp` whose token is `token-N` after N forced refreshes. */
  function withOmp(script = 'echo "$@" >> "$HOME/omp.log"; echo "token-$(grep -c force "$HOME/omp.log")-abcdef"') {
    const box = sandbox();
    box.write(".bun/bin/omp", `#!/bin/sh\n${script}\n`, 0o755);
    return { box, runs: () => readFileSync(join(box.dir, "omp.log"), "utf8").trim().split("\n") };
  }
  const id = "mcp_oauth:a b;$(touch x)";
  const usesFirstToken = (request) => isCall(request) && request.headers.authorization === "Bearer token-0-abcdef";

  test.each([
    ["HTTP 401", (_request, response) => response.writeHead(401).end()],
    [
      "an error that says the token expired",
      (request, response, { sessions }) => {
        const reply = { jsonrpc: "2.0", id: request.id, error: { code: -32000, message: "Access token has expired" } };
        if (style !== "sse") return sendJson(response, 200, reply);
        for (const session of sessions.values()) session.stream.write(`data: ${JSON.stringify(reply)}\n\n`);
        return response.writeHead(202).end();
      },
    ],
  ])("calls that fail together with %s share one refresh", async (_, refuse) => {
    const { box, runs } = withOmp();
    const intercept = (request, response) => usesFirstToken(request) && refuse(request, response, server);
    const { server, host } = await behindGateway({ style, intercept }, { credentialId: id }, box);
    const counts = await Promise.all([1, 2, 3, 4, 5].map(async () => textOf(await host.call("remote__count"))));
    expect(counts.sort()).toEqual(["1", "2", "3", "4", "5"]);
    expect(runs()).toEqual([`token ${id}`, `token --force-refresh ${id}`]);
  });

  test("omp finds the Bun that is installed beside it", async () => {
    const { box } = withOmp();
    box.write(".bun/bin/omp", "#!/usr/bin/env bun\n", 0o755);
    box.write(".bun/bin/bun", "#!/bin/sh\necho token-from-bun\n", 0o755);
    box.env.PATH = join(box.dir, "empty");
    const { server, host } = await behindGateway({ style }, { credentialId: id }, box);
    await host.call("remote__count");
    expect(server.calls()).toMatchObject([{ headers: { authorization: "Bearer token-from-bun" } }]);
  });

  test("there is one retry only, and a tool's result is never an auth failure", async () => {
    const { box, runs } = withOmp();
    const intercept = (request, response) => request.params?.name === "count" && response.writeHead(401).end();
    const { server, host } = await behindGateway({ style, intercept }, { credentialId: "id" }, box);
    await host.call("remote__raw", {
      result: '{"isError":true,"content":[{"type":"text","text":"401 unauthorized: token expired"}]}',
    });
    expect([server.calls().length, runs().length]).toEqual([1, 1]);
    expect(textOf(await host.call("remote__count"))).toContain("HTTP 401");
    expect([server.calls().length, runs().length]).toEqual([3, 2]);
  });

  test("the token shows in no error", async () => {
    const { box } = withOmp();
    const intercept = (request, response) =>
      isCall(request) && response.writeHead(403).end(`bad ${request.headers.authorization}`);
    const { host } = await behindGateway({ style, intercept }, { credentialId: "id" }, box);
    expect(textOf(await host.call("remote__count"))).toContain("bad Bearer ***");
  });

  test("a failing omp is the named cause", async () => {
    const { box } = withOmp("echo 'not signed in' >&2; exit 4");
    const { host } = await behindGateway({ style }, { credentialId: "id" }, box);
    expect(textOf(await host.call("remote__count"))).toMatch(/omp token.*exited with code 4.*not signed in/);
  });
});

test("a remote server is reached through HTTP_PROXY", async () => {
  const server = await mockHttp();
  const proxy = await listen(() => {});
  const asked = new Set();
  // Whatever is asked for, this proxy leads to the mock.
  proxy.server.on("connect", (request, client) => {
    asked.add(request.url);
    const onward = connect(Number(new URL(server.url).port), "127.0.0.1", () =>
      client.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    client
      .on("error", () => {})
      .pipe(onward.on("error", () => {}))
      .pipe(client);
  });
  const box = sandbox();
  box.configure({ remote: { upstream: { url: "http://mcp.invalid/mcp" } } });
  const host = await startHost(box, { env: { HTTP_PROXY: proxy.origin } });
  expect(textOf(await host.call("remote__count"))).toBe("1");
  expect([...asked]).toEqual(["mcp.invalid:80"]);
});

test("a tool's own error about a session is relayed, and the call is not sent again", async () => {
  const error = { code: -32010, message: "Charged, but the training session is full" };
  const intercept = (request, response) =>
    isCall(request) && sendJson(response, 400, { jsonrpc: "2.0", id: request.id, error });
  const { server, host } = await behindGateway({ intercept });
  await expect(host.call("remote__count")).rejects.toMatchObject(error);
  expect(server.calls()).toHaveLength(1);
});
