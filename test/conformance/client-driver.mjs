// What the conformance suite runs as "the client": a host that calls every tool through the built gateway, and a
// user who runs the login command whenever an error names one. The server's URL is the last argument.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ListRootsRequestSchema, ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { parse } from "yaml";

const FACADE = join(import.meta.dirname, "../../.test-package/dist/facade.cjs");
/** The user's patience. The gateway itself never starts a login. */
const MAX_LOGINS = 2;
const ARGUMENTS = { add_numbers: { a: 2, b: 3 }, valid_tool: { region: "north" } };

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
// This scenario expects a client whose metadata document is at this address, which nobody fetches.
const isPublished = scenario === "auth/basic-cimd";
const oauth = {
  clientId: isPublished ? "https://conformance-test.local/client-metadata.json" : context.client_id,
  clientSecret: context.client_secret,
};
const listed = scenario === "json-schema-2020-12-preservation" && { used: ["*"], compress: false };
const home = mkdtempSync(join(process.env.HOME, "client-"));
const env = { ...process.env, MCP_FACADE_HOME: home };
writeFileSync(
  join(home, "facade.servers.json"),
  JSON.stringify({ suite: { upstream: { url: process.argv.at(-1), oauth }, ...listed } }),
);

const capabilities = { elicitation: { form: { applyDefaults: true } }, roots: {}, sampling: {} };
const host = new Client({ name: "driver", version: "1" }, { capabilities });
host.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: {} }));
host.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [] }));
await host.connect(new StdioClientTransport({ command: process.execPath, args: [FACADE], env }));
let logins = 0;
try {
  const found = await callWithLogin("discover", { server: "suite" });
  // That scenario's server only lists its tool.
  const callable = scenario === "json-schema-ref-no-deref" ? "" : found;
  for (const [tool, name] of callable.matchAll(/^suite__([\w-]+)/gm)) {
    await callWithLogin("call", { tool, args: await argumentsFor(name) });
    console.log(`called ${name}`);
  }
  if (scenario === "http-standard-headers") {
    for (const { uri } of (await host.listResources()).resources) await host.readResource({ uri });
    for (const { name } of (await host.listPrompts()).prompts) await host.getPrompt({ name });
  }
  if (scenario.startsWith("sep-2640")) {
    const { skills } = await host.request({ method: "skills/list" }, ResultSchema);
    if (skills.length !== 1) throw new Error("the skill is not listed");
    if (scenario.includes("verify")) await loadSkill(skills[0]);
  }
  console.log("done");
} finally {
  await host.close();
}

/** A host can notice that a file was tampered with only if the gateway has left both it and its entry alone. */
async function loadSkill({ uri: main, frontmatter, resources }) {
  for (const { uri, digest, size } of resources) {
    const [{ text }] = (await host.readResource({ uri })).contents;
    if (Buffer.byteLength(text) !== size) throw new Error("its size differs");
    if (`sha256:${createHash("sha256").update(text).digest("hex")}` !== digest) throw new Error("its digest differs");
    if (uri === main && !isDeepStrictEqual(parse(text.split("---")[1]), frontmatter)) {
      throw new Error("its frontmatter differs");
    }
  }
}

async function argumentsFor(name) {
  if (name !== "json_schema_echo") {
    return context.toolCalls?.find((call) => call.name === name)?.arguments ?? ARGUMENTS[name] ?? {};
  }
  // A model gets the whole schema from `describe`, which leaves the dialect to the list.
  const tool = "suite__json_schema_2020_12_tool";
  const { inputSchema } = JSON.parse((await host.callTool({ name: "describe", arguments: { tool } })).content[0].text);
  const { tools } = await host.listTools();
  return { schema: { $schema: tools.find(({ name }) => name === tool).inputSchema.$schema, ...inputSchema } };
}

async function callWithLogin(name, args) {
  const { content, isError } = await host.callTool({ name, arguments: args });
  const text = content.map((block) => block.text).join("\n");
  const [command, scope] = /mcp-facade login suite(?: --scope='?([^'\n]+))?/.exec(text) ?? [];
  if (!command && !isError) return text;
  if (!command || ++logins > MAX_LOGINS) throw new Error(text);
  const login = [FACADE, "login", "suite", ...(scope ? [`--scope=${scope}`] : [])];
  const { status, stderr } = spawnSync(process.execPath, login, { env, encoding: "utf8" });
  // A server may change its provider right after a login, which then has to be done again.
  if (status !== 0 && !stderr.includes("its login has expired")) throw new Error(stderr);
  return callWithLogin(name, args);
}
