// One server, written once on each official SDK, so that the same test can run against either era.
// As a program: `sdk-server.mjs legacy|modern JOURNAL`.
import { appendFileSync } from "node:fs";
import { McpServer as LegacyServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as legacyTypes from "@modelcontextprotocol/sdk/types.js";
import { acceptedContent, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const text = (value) => ({ content: [{ type: "text", text: value }] });
const INFO = { name: "sdk-server", version: "1" };
const OPTIONS = {
  instructions: "Be brief.",
  capabilities: { logging: {}, resources: { subscribe: true, listChanged: true } },
};
const FORM = { message: "Your name?", requestedSchema: { type: "object", properties: { name: { type: "string" } } } };
const SAMPLE = { messages: [{ role: "user", content: { type: "text", text: "Greet" } }], maxTokens: 9 };
const NOTE = "note://today";

/** `changed` tells clients of a change; how to do that depends on the era and transport. It outlives the server. */
function addCommon(server, record, changed) {
  const addLate = () => server.registerTool("late", {}, () => text("late"));
  if (changed.grown) addLate();
  server.registerTool("grow", {}, () => {
    changed.grown = true;
    addLate();
    changed.tools?.();
    return text("grown");
  });
  server.registerTool("touch", {}, async () => {
    await (changed.resource ?? ((uri) => server.server.sendResourceUpdated({ uri })))(NOTE);
    return text("touched");
  });
  server.registerTool("wait", {}, (context) => {
    record("waiting");
    return new Promise(() => (context.mcpReq ?? context).signal.addEventListener("abort", () => record("aborted")));
  });
  server.registerTool("report", {}, async (context) => {
    const { _meta, notify = context.sendNotification, log } = context.mcpReq ?? context;
    await notify({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1 } });
    await (log
      ? log("error", "careful")
      : notify({ method: "notifications/message", params: { level: "error", data: "careful" } }));
    return text("reported");
  });
  server.registerPrompt("hello", {}, () => ({
    messages: [{ role: "user", content: { type: "text", text: "Hello" } }],
  }));
  server.registerResource("note", NOTE, {}, () => ({ contents: [{ uri: NOTE, text: "milk" }] }));
  return server;
}

export function modernServer(record, changed = {}) {
  const server = new McpServer(INFO, OPTIONS);
  server.registerTool("interview", {}, ({ mcpReq }) => {
    const state = mcpReq.requestState();
    const answers = mcpReq.inputResponses;
    if (!state) {
      record("interview");
      return inputRequired({ inputRequests: { who: inputRequired.elicit(FORM) }, requestState: "asked" });
    }
    if (state === "asked") {
      const inputRequests = { greeting: inputRequired.createMessage(SAMPLE), where: inputRequired.listRoots() };
      return inputRequired({ inputRequests, requestState: acceptedContent(answers, "who").name });
    }
    return text(`${answers.greeting.content.text} ${state} in ${answers.where.roots[0].uri}`);
  });
  const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("regions", { inputSchema, outputSchema: z.array(z.string()) }, ({ region }) => ({
    ...text(region),
    structuredContent: [region],
  }));
  return addCommon(server, record, changed);
}

function legacyServer(record) {
  const server = new LegacyServer(INFO, OPTIONS);
  server.registerTool("interview", {}, async () => {
    record("interview");
    const { content } = await server.server.elicitInput(FORM);
    const [greeting, { roots }] = await Promise.all([server.server.createMessage(SAMPLE), server.server.listRoots()]);
    return text(`${greeting.content.text} ${content.name} in ${roots[0].uri}`);
  });
  server.server.setRequestHandler(legacyTypes.SubscribeRequestSchema, () => ({}));
  server.server.setRequestHandler(legacyTypes.UnsubscribeRequestSchema, () => ({}));
  return addCommon(server, record, {});
}

const [program, era, journal] = process.argv.slice(1);
if (program === import.meta.filename) {
  const record = (event) => appendFileSync(journal, `${event}\n`);
  record("start");
  if (era === "modern") serveStdio(() => modernServer(record), { legacy: "reject" });
  else await legacyServer(record).connect(new StdioServerTransport());
}
