// The least that an MCP server on Node can be. It is the yardstick, so it loads nothing, not even a shared file.
const { readFileSync } = require("node:fs");

const tool = (name, parameter) => ({
  name,
  inputSchema: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
});
const files = new Map();
const read = (file) => files.get(file) ?? files.set(file, readFileSync(file, "utf8")).get(file);
const methods = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "echo", version: "1" },
  }),
  "tools/list": () => ({ tools: [tool("echo", "text"), tool("read", "file")] }),
  "tools/call": ({ name, arguments: args }) => ({
    content: [{ type: "text", text: name === "read" ? read(args.file) : args.text }],
  }),
};

let rest = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (rest + chunk).split("\n");
  rest = lines.pop();
  for (const line of lines) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`);
  }
});
