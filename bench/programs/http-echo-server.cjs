// The echo server over Streamable HTTP, on a free port of the loopback. It prints its URL, and ends with its stdin.
// At /sse it speaks the older transport, to its latest client.
const { createServer } = require("node:http");
const { answer } = require("./echo-server.cjs");

let events;
const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.method === "GET" && request.url === "/sse") {
    events = response.writeHead(200, { "content-type": "text/event-stream" });
    return events.write("event: endpoint\ndata: /messages\n\n");
  }
  if (request.method !== "POST") return response.writeHead(405).end();
  let body = "";
  request.setEncoding("utf8").on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => {
    const reply = answer(body);
    if (request.url === "/messages") {
      if (reply) events.write(`data: ${reply}\n`);
      return response.writeHead(202).end();
    }
    response.statusCode = reply ? 200 : 202;
    response.setHeader("content-type", "application/json").end(reply);
  });
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
process.stdin.resume().on("end", () => process.exit());
