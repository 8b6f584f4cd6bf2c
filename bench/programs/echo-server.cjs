// The least that an MCP server on Node can be. It is the yardstick, so it loads nothing, not even a shared file.
// With the argument "modern" it speaks revision 2026-07-28 and no other.
const { readFileSync } = require("node:fs");

const tool = (name, parameter) => ({
  name,
  inputSchema: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
});
let last = {};
/** The result that a JSON file holds. Only the first reading costs anything. */
function read(file) {
  if (last.file !== file) last = { file, result: JSON.parse(readFileSync(file, "utf8")) };
  return last.result;
}
const capabilities = { tools: {} };
const list = () => ({ tools: [tool("echo", "text"), tool("read", "file")] });
const call = ({ name, arguments: args }) =>
  name === "read" ? read(args.file) : { content: [{ type: "text", text: args.text }] };
const cacheable = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
const methods =
  process.argv[2] === "modern"
    ? {
        "server/discover": () => ({ ...cacheable, supportedVersions: ["2026-07-28"], capabilities }),
        "tools/list": () => ({ ...cacheable, ...list() }),
        "tools/call": (params) => ({ resultType: "complete", ...call(params) }),
      }
    : {
        initialize: () => ({ protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "echo", version: "1" } }),
        "tools/list": list,
        "tools/call": call,
      };

/** The reply to a message, if it needs one. */
function answer(message) {
  const { id, method, params } = JSON.parse(message);
  if (id === undefined) return undefined;
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  return `${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`;
}

function serve() {
  let rest = "";
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      const reply = answer(line);
      if (reply) process.stdout.write(reply);
    }
  });
}

module.exports = { answer, methods, read, serve };
if (require.main === module) serve();
