// What the conformance suite runs as "the client": a host that calls every tool through the built gateway, and a
// user who runs the login command whenever an error names one. The server's URL is the last argument.
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const FACADE = join(import.meta.dirname, "../../.test-package/dist/facade.cjs");
/** The user's patience. The gateway itself never starts a login. */
const MAX_LOGINS = 2;
const ARGUMENTS = { add_numbers: { a: 2, b: 3 } };

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
// This scenario expects a client whose metadata document is at this address, which nobody fetches.
const isPublished = process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd";
const oauth = {
  clientId: isPublished ? "https://conformance-test.local/client-metadata.json" : context.client_id,
  clientSecret: context.client_secret,
};
const home = mkdtempSync(join(process.env.HOME, "client-"));
const env = { ...process.env, MCP_FACADE_HOME: home };
writeFileSync(
  join(home, "facade.servers.json"),
  JSON.stringify({ suite: { upstream: { url: process.argv.at(-1), oauth } } }),
);

const host = new Client(
  { name: "driver", version: "1" },
  { capabilities: { elicitation: { form: { applyDefaults: true } } } },
);
host.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: {} }));
await host.connect(new StdioClientTransport({ command: process.execPath, args: [FACADE], env }));
let logins = 0;
try {
  const found = await callWithLogin("discover", { server: "suite" });
  for (const [tool, name] of found.matchAll(/^suite__([\w-]+)/gm)) {
    await callWithLogin("call", { tool, args: ARGUMENTS[name] ?? {} });
    console.log(`called ${name}`);
  }
  console.log("done");
} finally {
  await host.close();
}

async function callWithLogin(name, args) {
  const { content, isError } = await host.callTool({ name, arguments: args });
  const text = content.map((block) => block.text).join("\n");
  const [command, scope] = /mcp-facade login suite(?: --scope='?([^'\n]+))?/.exec(text) ?? [];
  if (!command && !isError) return text;
  if (!command || ++logins > MAX_LOGINS) throw new Error(text);
  execFileSync(process.execPath, [FACADE, "login", "suite", ...(scope ? [`--scope=${scope}`] : [])], { env });
  return callWithLogin(name, args);
}
