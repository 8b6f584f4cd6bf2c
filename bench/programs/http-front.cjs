// The floor for serving HTTP: each body goes to one stdio server, with no authentication, session or log.
const { spawn } = require("node:child_process");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");

const [port, command, ...args] = process.argv.slice(2);
const server = spawn(command, args);
const waiting = new Map();
createInterface({ input: server.stdout }).on("line", (line) => {
  const { id } = JSON.parse(line);
  waiting.get(id).end(line);
  waiting.delete(id);
});
createServer((request, response) => {
  let body = "";
  request.on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => {
    const { id } = JSON.parse(body);
    server.stdin.write(`${body}\n`);
    if (id === undefined) response.writeHead(202).end();
    else waiting.set(id, response.setHeader("content-type", "application/json"));
  });
}).listen(port, "127.0.0.1");
