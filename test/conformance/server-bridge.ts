import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { onTestFinished } from "vitest";
import { listen } from "../support/mock-http.ts";

/**
 * Serves a stdio program over Streamable HTTP, which is all that the conformance suite speaks. Returns the URL.
 * Each session gets a process of its own. The suite never ends a session, so the next one does.
 */
export async function bridge(program) {
  let session: Awaited<ReturnType<typeof openSession>>;
  onTestFinished(() => session?.close());
  const { origin } = await listen(async (request, response) => {
    if (request.headers.host !== new URL(origin).host) return response.writeHead(403).end();
    const body = request.method === "POST" ? await json(request) : undefined;
    if (body?.method === "initialize") {
      await session?.close();
      session = await openSession(program);
    }
    await session.http.handleRequest(request, response, body);
  });
  return `${origin}/mcp`;
}

async function openSession(program) {
  const http = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  const stdio = new StdioClientTransport(program);
  const unanswered = new Set();
  http.onmessage = (message) => {
    if (message.method && "id" in message) unanswered.add(message.id);
    stdio.send(message);
  };
  stdio.onmessage = (message) => {
    if (!message.method) unanswered.delete(message.id);
    // Stdio names no parent request, so what the program sends unasked rides on the oldest open one.
    const [oldest] = unanswered;
    http.send(message, message.method ? { relatedRequestId: oldest } : {}).catch((error) => {
      // The suite hangs up on some requests once it has seen their headers.
      if (!/No connection established/.test(error.message)) throw error;
    });
  };
  await stdio.start();
  return { http, close: () => Promise.all([http.close(), stdio.close()]) };
}
