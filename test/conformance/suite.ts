import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { listen } from "../support/mock-http.ts";
import { ROOT } from "../support/sandbox.ts";

// The suite does not load on Node 20.
const BUN = join(ROOT, "node_modules/.bin/bun");
const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");

/** The suite cannot send a token, so this adds one and changes nothing else. */
export async function withToken(port, token) {
  const { origin } = await listen((request, response) => {
    const { method, url: path, rawHeaders } = request;
    const headers = [...rawHeaders, "authorization", `Bearer ${token}`];
    const onward = httpRequest({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
      reply.pipe(response);
    });
    request.pipe(onward.on("error", () => response.destroy()));
    response.on("close", () => onward.destroy());
  });
  return origin;
}

export async function runSuite(box, url, selection, label = "results") {
  const folder = join(box.dir, label);
  const args = [SUITE, "server", "--url", url, ...selection, "--output-dir", folder];
  await new Promise((resolve, reject) =>
    // It exits with 1 if any check failed, which the saved checks tell better.
    execFile(BUN, args, { env: box.env, cwd: box.dir }, (error, stdout) =>
      /Total:|Passed:/.test(stdout) ? resolve() : reject(error ?? new Error(stdout)),
    ),
  );
  return readdirSync(folder).map((name) => ({
    scenario: name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""),
    checks: JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8")),
  }));
}
