// The SDK baseline relay: a gateway built the usual way, from the SDK's Server and a Client for each upstream.
// It reads the same config as mcp-facade, starts every upstream, and lists the `used` tools.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ListToolsResultSchema,
} from "@modelcontextprotocol/sdk/types.js";

const identity = { name: "sdk-relay", version: "1" };
const routes = new Map();

const upstreams = await Promise.all(
  Object.entries(JSON.parse(readFileSync(process.argv[2], "utf8"))).map(async ([server, { upstream, used }]) => {
    const client = new Client(identity);
    await client.connect(new StdioClientTransport(upstream));
    // listTools() would also compile every output schema, which a relay has no use for.
    const { tools } = await client.request({ method: "tools/list" }, ListToolsResultSchema);
    for (const { name } of tools) routes.set(`${server}__${name}`, { client, name });
    const listed = tools.filter(({ name }) => used.includes(name));
    return { client, listed: listed.map((tool) => ({ ...tool, name: `${server}__${tool.name}` })) };
  }),
);

const relay = new Server(identity, { capabilities: { tools: {} } });
relay.setRequestHandler(ListToolsRequestSchema, () => ({ tools: upstreams.flatMap(({ listed }) => listed) }));
relay.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  const { client, name } = routes.get(params.name);
  return client.callTool({ name, arguments: params.arguments });
});
process.stdin.on("end", () => Promise.all(upstreams.map(({ client }) => client.close())));
await relay.connect(new StdioServerTransport());
