// The floor for a gateway on Node. It answers the handshake and the list itself; the first other request starts the
// upstream (its arguments), and from then on bytes pass both ways unread.
const [command, ...args] = process.argv.slice(2);
const results = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "relay", version: "1" },
  },
  "tools/list": { tools: [{ name: "echo", inputSchema: { type: "object" } }] },
};

let unread = Buffer.alloc(0);
process.stdin.on("data", function answer(chunk) {
  unread = Buffer.concat([unread, chunk]);
  for (let end = unread.indexOf("\n"); end !== -1; end = unread.indexOf("\n")) {
    const { id, method } = JSON.parse(unread.subarray(0, end));
    if (id !== undefined && !results[method]) {
      process.stdin.off("data", answer);
      pipeToUpstream();
      return;
    }
    if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: results[method] })}\n`);
    unread = unread.subarray(end + 1);
  }
});

function pipeToUpstream() {
  const upstream = require("node:child_process").spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  upstream.stdin.write(unread);
  process.stdin.pipe(upstream.stdin);
  upstream.stdout.pipe(process.stdout);
}
