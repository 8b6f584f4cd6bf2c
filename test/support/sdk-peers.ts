import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { listen } from "./mock-http.ts";
import { modernServer } from "./sdk-server.mjs";

export const ANSWERS = {
  "elicitation/create": { action: "accept", content: { name: "tester" } },
  "sampling/createMessage": { role: "assistant", model: "m", content: { type: "text", text: "Hello" } },
  "roots/list": { roots: [{ uri: "file:///project" }] },
};
export const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

/** The official SDK's server. `kind` is "legacy", "modern", "modern HTTP" or "dual HTTP". */
export async function sdkServer(box, kind) {
  const journal = box.write("events", "");
  const events = () => readFileSync(journal, "utf8").split("\n").filter(Boolean);
  if (!kind.endsWith("HTTP")) {
    return {
      events,
      upstream: { command: process.execPath, args: [join(import.meta.dirname, "sdk-server.mjs"), kind, journal] },
    };
  }
  const changed = {
    tools: () => handler.notify.toolsChanged(),
    resource: (uri) => handler.notify.resourceUpdated(uri),
  };
  const handler = createMcpHandler(() => modernServer((event) => appendFileSync(journal, `${event}\n`), changed), {
    legacy: kind === "dual HTTP" ? "stateless" : "reject",
  });
  const streams = [];
  const { origin } = await listen(async (request, response) => {
    if (request.headers["mcp-method"] === "subscriptions/listen") streams.push(response);
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const body = request.method === "POST" ? await buffer(request) : undefined;
    // A subscription is slow to open, so that a call which doesn't wait for it gets there first.
    if (body?.includes("resourceSubscriptions")) await new Promise((resolve) => setTimeout(resolve, 100));
    const answer = await handler.fetch(
      new Request(origin + request.url, {
        method: request.method,
        headers: request.headers,
        body,
        signal: gone.signal,
      }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    if (answer.body)
      Readable.fromWeb(answer.body)
        .on("error", () => {})
        .pipe(response);
    else response.end();
  });
  const dropStreams = () => {
    for (const stream of streams) stream.destroy();
  };
  return { events, dropStreams, upstream: { url: `${origin}/mcp` } };
}

/** The official client of an era, which answers every question, behind one face. */
export async function sdkClient(box, era, program) {
  const info = { name: "test", version: "1" };
  const modern = era === "modern";
  const client = modern
    ? new ModernClient(info, { capabilities: CAPABILITIES, versionNegotiation: { mode: { pin: "2026-07-28" } } })
    : new LegacyClient(info, { capabilities: CAPABILITIES });
  const heard = [];
  client.fallbackNotificationHandler = async (notification) => void heard.push(notification);
  if (modern) for (const [method, answer] of Object.entries(ANSWERS)) client.setRequestHandler(method, () => answer);
  else client.fallbackRequestHandler = async ({ method }) => ANSWERS[method];
  await client.connect(
    new (modern ? ModernTransport : LegacyTransport)({ ...program, env: box.env, cwd: box.dir, stderr: "inherit" }),
  );
  onTestFinished(() => client.close());
  return {
    client,
    heard: (method) => heard.filter((notification) => notification.method === method).map(({ params }) => params),
    use: (params, options) => (modern ? client.callTool(params, options) : client.callTool(params, undefined, options)),
    watch: (uri) =>
      modern
        ? client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] })
        : client.subscribeResource({ uri }),
  };
}
