// The lazy SDK gateway: what a user might write instead, from the SDK's Server and Client.
// It reads the same config as mcp-facade, lists the `used` tools from a cache, and starts only a server that is called.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ListToolsResultSchema,
} from "@modelcontextprotocol/sdk/types.js";

const identity = { name: "sdk-gateway", version: "1" };
const configFile = process.argv[2];
const config = JSON.parse(readFileSync(configFile, "utf8"));
const clients = new Map();

function clientOf(server) {
  if (!clients.has(server)) {
    const client = new Client(identity);
    const connecting = client.connect(new StdioClientTransport(config[server].upstream));
    clients.set(
      server,
      connecting.then(() => client),
    );
  }
  return clients.get(server);
}

async function catalogOf(server) {
  const file = `${configFile}.${server}.catalog`;
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
  // listTools() would also compile every output schema, which a gateway has no use for.
  const { tools } = await (await clientOf(server)).request({ method: "tools/list" }, ListToolsResultSchema);
  writeFileSync(file, JSON.stringify(tools));
  return tools;
}

async function usedTools([server, { used }]) {
  const tools = used.length > 0 ? await catalogOf(server) : [];
  return tools.filter(({ name }) => used.includes(name)).map((tool) => ({ ...tool, name: `${server}__${tool.name}` }));
}

const gateway = new Server(identity, { capabilities: { tools: {} } });
gateway.setRequestHandler(ListToolsRequestSchema, async () => ({
  tools: (await Promise.all(Object.entries(config).map(usedTools))).flat(),
}));
gateway.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const [server, name] = params.name.split("__");
  return (await clientOf(server)).callTool({ name, arguments: params.arguments });
});
process.stdin.on("end", () => Promise.all([...clients.values()].map(async (client) => (await client).close())));
await gateway.connect(new StdioServerTransport());
