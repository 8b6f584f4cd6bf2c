// Lists the tools of a catalog file, answers every call alike, and adds a byte to a journal each time it starts.
const { appendFileSync, readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const [file, journal] = process.argv.slice(2);
appendFileSync(journal, ".");
const { server, instructions, tools } = JSON.parse(readFileSync(file, "utf8"));
const results = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: server, version: "1" },
    instructions: instructions ?? undefined,
  },
  "tools/list": { tools },
  "tools/call": { content: [{ type: "text", text: "Done." }] },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id === undefined) return;
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: method } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`);
});
