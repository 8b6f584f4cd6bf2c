// The floor for a gateway to an HTTP server: each line is posted to the URL, and each body written back unread.
const { request } = require("node:http");
const { createInterface } = require("node:readline");

const options = { method: "POST", headers: { "content-type": "application/json" } };
createInterface({ input: process.stdin }).on("line", (line) => {
  request(process.argv[2], options, (response) => {
    const chunks = [];
    response.on("data", (chunk) => chunks.push(chunk)).on("end", () => process.stdout.write(Buffer.concat(chunks)));
  }).end(line);
});
