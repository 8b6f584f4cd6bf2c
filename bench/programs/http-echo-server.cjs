// The echo server over Streamable HTTP, on a free port of the loopback. It prints its URL, and ends with its stdin.
const { createServer } = require("node:http");
const { answer } = require("./echo-server.cjs");

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  let body = "";
  request.setEncoding("utf8").on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => {
    const reply = answer(body);
    response.statusCode = reply ? 200 : 202;
    response.setHeader("content-type", "application/json").end(reply);
  });
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
process.stdin.resume().on("end", () => process.exit());
