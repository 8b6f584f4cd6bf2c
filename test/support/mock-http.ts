import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createMock } from "./mock.mjs";

/** A loopback HTTP server that ends with the test. Returns its origin. */
export async function listen(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { origin: `http://127.0.0.1:${server.address().port}`, close, server };
}

/**
 * The mock server over HTTP. `style` is "json", "stream", or "sse" for the old transport.
 * `intercept(request, response)` sees each request first, and returns true if it has dealt with it.
 */
export async function mockHttp({ style = "stream", lostStatus = 404, intercept, ...options } = {}) {
  const requests = [];
  const sessions = new Map();
  const event = (response, line) => response.write(`${line.replace(/^/gm, "data: ")}\n\n`);
  const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  const openSession = () => {
    const session = { id: `session-${requests.length}`, stream: undefined };
    session.receive = createMock(options, (line) => session.stream && event(session.stream, line));
    sessions.set(session.id, session);
    return session;
  };

  const { origin, close, server } = await listen(async (incoming, response) => {
    const body = await text(incoming);
    const request = {
      verb: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      ...(body && JSON.parse(body)),
    };
    requests.push(request);
    if (await intercept?.(request, response)) return;
    if (style === "sse" && request.verb === "GET") {
      const session = openSession();
      session.stream = response;
      openStream(response);
      return response.write(`event: endpoint\ndata: /post/${session.id}\n\n`);
    }
    if (style === "sse") {
      const session = sessions.get(request.url.replace("/post/", ""));
      response.writeHead(session ? 202 : 404).end();
      return session?.receive(body);
    }
    const session = request.method === "initialize" ? openSession() : sessions.get(request.headers["mcp-session-id"]);
    if (!session) return response.writeHead(lostStatus).end("No valid session ID provided");
    response.setHeader("mcp-session-id", session.id);
    if (request.verb === "GET") {
      session.stream = response;
      return openStream(response);
    }
    if (request.verb === "DELETE" || !request.method || request.id === undefined) {
      response.writeHead(202).end();
      return body && session.receive(body);
    }
    if (style === "json") {
      return session.receive(body, (line) => response.writeHead(200, { "content-type": "application/json" }).end(line));
    }
    openStream(response);
    await session.receive(body, (line) => event(response, line));
    response.end();
  });
  const calls = () => requests.filter((request) => request.method === "tools/call");
  return { url: `${origin}/mcp`, origin, close, server, requests, calls, sessions };
}
