// A server whose tool `read` streams a result from a file, so that it takes little CPU from the gateway.
// Over HTTP (the argument "http") it prints its URL, and the query says how to answer: `sse`, `gzip`, or both.
const { createReadStream } = require("node:fs");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");
const { text } = require("node:stream/consumers");
const { pipeline } = require("node:stream/promises");
const { createGzip } = require("node:zlib");
const { answer } = require("./echo-server.cjs");

async function* reply(message, before = "", after = "") {
  const { id, params } = JSON.parse(message);
  if (id === undefined) return;
  if (params?.name !== "read") return yield before + answer(message) + after;
  yield `${before}{"jsonrpc":"2.0","id":${id},"result":`;
  yield* createReadStream(params.arguments.file);
  yield `}\n${after}`;
}

async function serve(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const [isSse, isGzip] = [request.url.includes("sse"), request.url.includes("gzip")];
  response.setHeader("content-type", isSse ? "text/event-stream" : "application/json");
  if (isGzip) response.setHeader("content-encoding", "gzip");
  const body = reply(await text(request), ...(isSse ? ["data: ", "\n"] : []));
  await pipeline(body, ...(isGzip ? [createGzip({ level: 1 })] : []), response);
}

if (process.argv[2] === "http") {
  const server = createServer(serve);
  server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
  process.stdin.resume().on("end", () => process.exit());
} else {
  createInterface(process.stdin).on("line", (line) => pipeline(reply(line), process.stdout, { end: false }));
}
