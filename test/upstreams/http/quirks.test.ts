import { isUtf8 } from "node:buffer";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import zlib from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { run, startHost, textOf } from "../../support/host.ts";
import { listen, mockHttp } from "../../support/mock-http.ts";
import { sandbox } from "../../support/sandbox.ts";

const DONE = { content: [{ type: "text", text: "done" }] };
const isCall = (request) => request.method === "tools/call";
const reply = ({ id }, rest = { result: DONE }) => JSON.stringify({ jsonrpc: "2.0", id, ...rest });
const json = (response, body, status = 200, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
const stream = (response, headers = {}) => response.writeHead(200, { "content-type": "text/event-stream", ...headers });

async function start(url, hostOptions, upstream = {}) {
  const box = sandbox();
  box.configure({ remote: { upstream: { url, ...upstream } } });
  const host = await startHost(box, hostOptions);
  return { box, host, call: (args) => host.call("remote__count", args).then(textOf, (error) => error.message) };
}

async function behind(intercept, { hostOptions, upstream, ...options } = {}) {
  const server = await mockHttp({ ...options, intercept: (request, response) => intercept(request, response, server) });
  return { server, ...(await start(server.url, hostOptions, upstream)) };
}

test("replies are read in every common shape", async () => {
  const packed = (coding, pack) => (request, response) =>
    json(response, pack(reply(request)), 200, { "content-encoding": coding });
  const onOwnStream = (acknowledge) => (request, response, server) => {
    acknowledge(response);
    return [...server.sessions.values()][0].stream.write(`data: ${reply(request)}\n\n`) || true;
  };
  const shapes = {
    gzip: packed("gzip", zlib.gzipSync),
    brotli: packed("br", zlib.brotliCompressSync),
    deflate: packed("deflate", zlib.deflateSync),
    "raw deflate": packed("deflate", zlib.deflateRawSync),
    "two codings": packed("gzip, br", (body) => zlib.brotliCompressSync(zlib.gzipSync(body))),
    "a charset for a coding": packed("utf-8", (body) => body),
    "a compressed stream that stays open": (request, response) => {
      const gzip = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH });
      gzip.pipe(stream(response, { "content-encoding": "gzip" }));
      return gzip.write(`data: ${reply(request)}\n\n`);
    },
    "a BOM and no last empty line": (request, response) => stream(response).end(`\uFEFFdata: ${reply(request)}`),
    "a null id": (_, response) => json(response, reply({ id: null })),
    "huge headers": (request, response) => json(response, reply(request), 200, { "x-policy": "x".repeat(40_000) }),
    "202, then the GET stream": onOwnStream((response) => response.writeHead(202).end("Accepted")),
    "200, then the GET stream": onOwnStream((response) => json(response, '{"accepted":true}')),
    "the GET stream, with the POST left open": onOwnStream(() => {}),
  };
  const { call, server } = await behind((request, ...rest) =>
    shapes[request.params?.arguments?.shape]?.(request, ...rest),
  );
  await call();
  await expect.poll(() => [...server.sessions.values()][0].stream).toBeDefined();
  for (const shape of Object.keys(shapes)) expect(await call({ shape }), shape).toBe("done");
  expect(server.calls()).toHaveLength(Object.keys(shapes).length + 1);
});

test("a call that was only acknowledged fails once no stream can bring its reply", async () => {
  const { call, server } = await behind((request, response, { sessions }) => {
    if (!isCall(request)) return false;
    response.writeHead(202).end(() => {
      for (const session of sessions.values()) session.stream.end();
      sessions.clear();
    });
    return true;
  });
  expect(await call()).toMatch(/HTTP 202 without a reply.*outcome is unknown/s);
  expect(server.calls()).toHaveLength(1);
});

test("a call is polled for as long as it takes, through a passing failure", async () => {
  let [polls, answer] = [0, ""];
  const { call, server } = await behind((request, response) => {
    if (isCall(request)) answer = reply(request);
    if (isCall(request)) return stream(response).end("id: 1\nretry: 1\ndata:\n\n");
    if (!request.headers["last-event-id"]) return false;
    if (++polls === 2) return response.writeHead(503).end();
    return stream(response).end(polls < 5 ? "" : `data: ${answer}\n\n`);
  });
  expect(await call()).toBe("done");
  expect(server.calls()).toHaveLength(1);
});

test("cookies go back where they apply, beside the configured ones, and show in no error", async () => {
  const cookies = ["node=0123456789abcdefgh", "other=1; Path=/elsewhere", "foreign=1; Domain=example.com"];
  const { call, server } = await behind(
    (request, response) => {
      if (request.method === "initialize") response.setHeader("set-cookie", cookies);
      return isCall(request) && response.writeHead(403).end(request.headers.cookie);
    },
    { upstream: { headers: { Cookie: "mine=1; node=old" } } },
  );
  expect(await call()).toMatch(/HTTP 403.*node=\*\*\*/);
  expect(server.calls()[0].headers.cookie).toBe("mine=1; node=0123456789abcdefgh");
});

test.each(["stream", "sse"])(
  "a huge event of the style %s passes under a heap that is smaller than it",
  async (style) => {
    const { host } = await behind(() => {}, { style, hostOptions: { nodeArgs: ["--max-old-space-size=32"] } });
    expect(textOf(await host.call("remote__big", { size: 40e6 })).length).toBe(40e6);
  },
);

describe("a forgotten session", () => {
  const error = { code: -32002, message: "Server not initialized" };
  const forgetful = (status, body) =>
    behind((request, response, { sessions }) => {
      const id = request.headers["mcp-session-id"];
      return id && !sessions.has(id) && json(response, body ?? reply(request, { error }), status);
    });

  test.each([[401, "Unauthorized: Session not found"], [410, "Gone"], [422]])("is renewed after %i", async (...how) => {
    const { call, server } = await forgetful(...how);
    await call();
    server.sessions.clear();
    expect(await call()).toMatch(/^1\n.*state that it held is gone/);
  });

  test.each([
    [200],
    [500],
    [503, "No such session"],
    [200, "Unknown session"],
    [200, '{"error":"Session not found"}'],
    [400, "Bad Request"],
  ])("costs no call if it is refused under %i", async (...how) => {
    const { call, server } = await forgetful(...how);
    await call();
    server.sessions.clear();
    expect(await call()).toMatch(/^1\n.*state that it held is gone/);
  });

  test("that only makes the server fail costs one call, which may have run", async () => {
    const { call, server } = await forgetful(500, "Internal Server Error");
    await call();
    server.sessions.clear();
    expect(await call()).toMatch(/HTTP 500.*state that it held is gone/s);
    expect(server.calls()).toHaveLength(2);
    expect(await call()).toBe("1");
  });

  test.each(["the call", "every request"])("is not assumed where %s fails for a while", async (what) => {
    let isDown = false;
    const { call } = await behind(
      (request, response) => isDown && (isCall(request) || what !== "the call") && json(response, "Oops", 500),
    );
    await call();
    isDown = true;
    expect(await call()).toContain("HTTP 500");
    isDown = false;
    expect(await call()).toBe("2");
  });

  test("costs none of the calls that meet it at once", async () => {
    const { call, server } = await forgetful(200);
    await call();
    server.sessions.clear();
    const answers = await Promise.all(Array.from({ length: 5 }, () => call()));
    expect(answers.map((text) => text.split("\n")[0]).sort()).toEqual(["1", "2", "3", "4", "5"]);
  });

  test.each([
    ["the words are the tool's own", 200, "Session not found in the shop", error.message],
    ["the words are the tool's own, under 400", 400, "Paid, and the session is over", error.message],
    ["the session may have ended during the call", 500, "Session terminated", "Session terminated"],
    ["a proxy answers", 502, error.message, error.message],
    ["the call has reported progress", "stream", error.message, error.message],
  ])("is no reason to send a call again if %s", async (_, status, words, refusal) => {
    const { call, server } = await behind((request, response, { sessions }) => {
      const id = request.headers["mcp-session-id"];
      const failure = (message) => reply(request, { error: { ...error, message } });
      if (!request.params?.arguments?.fail) return id && !sessions.has(id) && json(response, failure(refusal));
      sessions.clear();
      if (status !== "stream") return json(response, failure(words), status);
      const progress = { jsonrpc: "2.0", method: "notifications/progress", params: { progressToken: 0, progress: 1 } };
      return stream(response).end(
        [JSON.stringify(progress), failure(words)].map((each) => `data: ${each}\n\n`).join(""),
      );
    });
    await call();
    expect(await call({ fail: true })).toMatch(new RegExp(`${words}.*state that it held is gone`, "s"));
    expect(server.calls()).toHaveLength(2);
    expect(await call()).toBe("1");
  });

  test("is not assumed from a tool's own words", async () => {
    const { call } = await behind(
      (request, response) => request.params?.arguments?.fail && json(response, reply(request, { error })),
    );
    expect([await call(), await call({ fail: true }), await call()]).toEqual(["1", error.message, "2"]);
  });

  test("is reported with the error that it causes", async () => {
    const { call, server } = await behind(
      (request, response, { sessions }) =>
        request.params?.arguments?.fail &&
        sessions.size > 0 &&
        json(response, reply(request, { error: { code: 1, message: "No database is selected" } })),
    );
    await call();
    server.sessions.clear();
    expect(await call({ fail: true })).toMatch(/No database.*state that it held is gone/s);
  });
});

test("a connection that was closed during a pause costs no call", async () => {
  const sockets = [];
  const { call, host, server } = await behind(
    (request, response) => void (isCall(request) && sockets.push(response.socket)),
  );
  await call();
  host.child.kill("SIGSTOP");
  const second = call();
  await new Promise((resolve) => sockets[0].destroy().on("close", resolve));
  host.child.kill("SIGCONT");
  expect(await second).toBe("2");
  expect(server.calls()).toHaveLength(2);
});

test.each([
  [
    "a JSON-RPC error",
    (request, response) => json(response, reply(request, { error: { code: -32000, message: "No" } }), 400),
  ],
  ["406", (_, response) => response.writeHead(406).end()],
  ["a stream of its own", (_, response) => stream(response).write("event: endpoint\ndata: /post/none\n\n")],
])("HTTP+SSE is found where a POST gets %s", async (_, refuse) => {
  const intercept = (request, response) =>
    request.verb === "POST" && request.url === "/mcp" && refuse(request, response);
  expect(await (await behind(intercept, { style: "sse" })).call()).toBe("1");
});

test("a strict server gets no _meta and no empty params with a list, and the revision that it names", async () => {
  const { call } = await behind((request, response) => {
    const isWrong = request.method === "initialize" && request.params.protocolVersion !== "2025-03-26";
    const error = { code: -32602, message: "No", data: { supported: ["2025-03-26"] } };
    return (
      (isWrong || (request.method?.endsWith("/list") && request.params)) && json(response, reply(request, { error }))
    );
  });
  expect(await call()).toBe("1");
});

test("a server that refuses _meta on a call is not sent it again", async () => {
  const error = { code: -32602, message: "Unknown field _meta" };
  const { call } = await behind(
    (request, response) => isCall(request) && request.params._meta && json(response, reply(request, { error })),
  );
  expect([await call(), await call()]).toEqual([error.message, "1"]);
});

test.each([
  [429, { "retry-after": "90" }, "again in 90 s"],
  [403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="a:write b"' }, 'the scope "a:write b"'],
])("a %i says what to do", async (status, headers, advice) => {
  const intercept = (request, response) => isCall(request) && response.writeHead(status, headers).end();
  const { call } = await behind(intercept, { upstream: { headers: { Authorization: "Bearer fixed-token" } } });
  expect(await call()).toContain(advice);
});

describe("a link that has to be opened first", () => {
  const link = { mode: "url", elicitationId: "1", url: "https://example.com/connect", message: "Connect" };
  const error = { code: -32042, message: "Not connected", data: { elicitations: [link] } };
  const refuseOnce = (request, response, { calls }) =>
    isCall(request) && calls().length === 1 && json(response, reply(request, { error }));

  test("is printed at the command line", async () => {
    const { box } = await behind(refuseOnce);
    expect((await run(box, ["call", "remote__count"])).stderr).toContain(`Connect: ${link.url}`);
  });

  test.each([
    ["accept", 2],
    ["decline", 1],
  ])("is a question for a modern host, which may %s", async (action, calls) => {
    const hostOptions = { modern: true, capabilities: { elicitation: { url: {} } } };
    const { host, server } = await behind(refuseOnce, { hostOptions });
    const params = { name: "call", arguments: { tool: "remote__count" } };
    const { inputRequests, requestState } = await host.result("tools/call", params);
    const [[key, question]] = Object.entries(inputRequests);
    expect(question.params.url).toBe(link.url);
    const last = await host.request("tools/call", { ...params, requestState, inputResponses: { [key]: { action } } });
    expect([Boolean(last.result), server.calls().length]).toEqual([action === "accept", calls]);
  });
});

describe("a modern server", () => {
  const tool = (name, header) => ({
    name,
    inputSchema: { type: "object", properties: { zone: { type: "string", "x-mcp-header": header } } },
  });
  async function modern(state) {
    const { origin } = await listen(async (incoming, response) => {
      const request = JSON.parse(await text(incoming));
      const result = {
        "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
        "tools/list": { tools: state.tools, ttlMs: state.ttlMs ?? 3_600_000 },
        "tools/call": { ...DONE, resultType: state.resultType },
      }[request.method];
      const isMismatch = isCall(request) && state.header && !incoming.headers[state.header];
      if (isMismatch) json(response, reply(request, { error: { code: -32020, message: "Mismatch" } }), 400);
      else json(response, reply(request, { result }));
    });
    return start(origin);
  }

  test("is listed again after a header mismatch", async () => {
    const state = { tools: [tool("count")] };
    const { call } = await modern(state);
    await call();
    Object.assign(state, { tools: [tool("count", "Zone")], header: "mcp-param-zone" });
    expect(await call({ zone: "a" })).toBe("done");
    expect(await call()).toContain("Mismatch");
  });

  test.each([0, 50])("is listed again once a ttlMs of %i has passed", async (ttlMs) => {
    const state = { tools: [tool("count")], ttlMs };
    const { call, host } = await modern(state);
    await call();
    state.tools.push(tool("added"), tool("invalid", "two words"));
    await expect.poll(() => host.discover({ server: "remote" })).toContain("remote__added");
    expect(await host.discover({ server: "remote" })).not.toContain("remote__invalid");
  });

  test("cannot pass an unknown kind of result off as complete", async () => {
    const { call } = await modern({ tools: [tool("count")], resultType: "task" });
    expect(await call()).toContain('unknown resultType "task"');
  });
});

test("a modern request that declares no capabilities is refused", async () => {
  const host = await startHost(sandbox(), { handshake: false });
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  expect((await host.request("tools/list", { _meta })).error.code).toBe(-32602);
});

test("bytes that are not UTF-8 never reach the host", async () => {
  const result = { content: [{ type: "text", text: `caf\xe9${" ".repeat(20_000)}` }] };
  const { call, host } = await behind(
    (request, response) => isCall(request) && json(response, Buffer.from(reply(request, { result }), "latin1")),
  );
  const chunks = [];
  host.child.stdout.prependListener("data", (chunk) => chunks.push(chunk));
  expect(await call()).toMatch(/^caf\uFFFD/);
  expect(isUtf8(Buffer.concat(chunks))).toBe(true);
});

describe("a proxy", () => {
  const REMOTE = "http://mcp.invalid/mcp";

  test("of SOCKS gets the login and, for socks5h, the name", async () => {
    const { origin } = await mockHttp();
    const heard = [];
    const answers = [
      [5, 2],
      [1, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ];
    const proxy = createServer((client) => {
      const step = (at) =>
        client.once("data", (bytes) => {
          heard.push(bytes.toString("latin1"));
          client.write(Buffer.from(answers[at]));
          if (at < 2) step(at + 1);
          else client.pipe(connect(Number(new URL(origin).port), "127.0.0.1").on("error", () => {})).pipe(client);
        });
      step(0).on("error", () => {});
    });
    await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void proxy.close());
    const { call } = await start(REMOTE, {
      env: { ALL_PROXY: `socks5h://me:p%40ss@127.0.0.1:${proxy.address().port}` },
    });
    expect([await call(), await call()]).toEqual(["1", "2"]);
    expect(heard.join("")).toMatch(/me.p@ss.*mcp\.invalid/s);
  });

  test("that refuses a tunnel forwards plain requests, and is named for the others", async () => {
    const proxy = await mockHttp();
    proxy.server.on("connect", (_, client) => client.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
    const env = { ALL_PROXY: proxy.origin };
    const { call } = await start(REMOTE, { env });
    expect([await call(), await call()]).toEqual(["1", "2"]);
    expect(proxy.calls().map(({ url }) => url)).toEqual([REMOTE, REMOTE]);
    const secure = await start("https://mcp.invalid/mcp", { env });
    expect(await secure.call()).toMatch(/cannot reach .* through the proxy 127.*HTTP 403/);
  });
});
