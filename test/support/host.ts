import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { FACADE, sandbox } from "./sandbox.ts";

export const textOf = (result) => result.content.map((block) => block.text).join("\n");
/** The tool's own text, without a notice that the gateway has put after it. */
export const ownTextOf = (result) => result.content[0].text;
export const jsonOf = (result) => JSON.parse(result.content[0].text);

/** Runs the built file to its end. */
export async function run(box, args, { input = "", env = {}, cwd = box.dir } = {}) {
  const child = spawn(process.execPath, [FACADE, ...args], { env: { ...box.env, ...env }, cwd });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    readText(child.stdout),
    readText(child.stderr),
    once(child, "exit"),
  ]);
  return { status, stdout, stderr };
}

/**
 * The built gateway under a host that speaks bare JSON-RPC, so that tests see its very bytes. It ends with the test,
 * which fails if the gateway met an internal error.
 */
export async function startHost(
  box,
  { args = [], env = {}, cwd = box.dir, nodeArgs = [], program = FACADE, ...options } = {},
) {
  const child = spawn(process.execPath, [...nodeArgs, program, ...args], { env: { ...box.env, ...env }, cwd });
  const exited = once(child, "exit");
  const host = {
    child,
    exited,
    stderr: "",
    async close() {
      child.stdin.end();
      await exited;
    },
  };
  child.stdin.on("error", () => {});
  child.stderr.on("data", (chunk) => {
    host.stderr += chunk;
  });
  onTestFinished(async () => {
    child.kill();
    await exited;
    expect(host.stderr).not.toContain("internal error");
  });
  return speak(host, child.stdout, (line) => child.stdin.write(`${line}\n`), options);
}

/**
 * Makes `host` the client of a gateway that writes to `output`. The test fails if that holds anything but JSON-RPC.
 * `answer(request)` replies to the gateway's own requests. With `modern`, requests carry that era's envelope.
 */
export async function speak(
  host,
  output,
  write,
  { capabilities = {}, modern = false, version = "2025-11-25", handshake = true, answer } = {},
) {
  const waiting = new Map();
  const junk = [];
  let lastId = 0;
  createInterface({ input: output }).on("line", async (line) => {
    const message = JSON.parse(line);
    if ([message].flat().some((each) => each.jsonrpc !== "2.0")) junk.push(line);
    if (!message.method && waiting.has(message.id)) {
      waiting.get(message.id)({ ...message, line });
      waiting.delete(message.id);
      return;
    }
    host.unasked.push(message);
    if (message.method && message.id !== undefined) host.send({ id: message.id, result: await answer(message) });
  });

  const envelope = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  Object.assign(host, {
    hello: undefined,
    /** Notifications, requests, and replies that nobody waits for. */
    unasked: [],
    heard: (method) => host.unasked.filter((message) => message.method === method).map((message) => message.params),
    write,
    send: (message) => host.write(JSON.stringify({ jsonrpc: "2.0", ...message })),
    replyTo: (id) => new Promise((resolve) => waiting.set(id, resolve)),
    /** Resolves to the whole reply, with its text as `line`. */
    request(method, params = {}, id = ++lastId) {
      host.send({ id, method, params: modern ? { ...params, _meta: { ...envelope, ...params._meta } } : params });
      return host.replyTo(id);
    },
    async result(method, params) {
      const { result, error } = await host.request(method, params);
      if (error) throw Object.assign(new Error(error.message), error);
      return result;
    },
    tool: (name, args = {}) => host.result("tools/call", { name, arguments: args }),
    call: (tool, args) => host.tool("call", { tool, args }),
    discover: async (args) => textOf(await host.tool("discover", args)),
    listed: async () => (await host.result("tools/list")).tools.map((tool) => tool.name),
  });
  onTestFinished(() => expect(junk).toEqual([]));

  if (handshake && modern) host.hello = await host.result("server/discover");
  else if (handshake) {
    host.hello = await host.result("initialize", {
      protocolVersion: version,
      capabilities,
      clientInfo: { name: "test", version: "1" },
    });
    host.send({ method: "notifications/initialized" });
  }
  return host;
}

/** The commonest set-up: one stdio mock, named `mock`, behind a started gateway. */
export async function withMock({ options, settings, ...hostOptions } = {}) {
  const box = sandbox();
  const mock = box.mock(options);
  box.configure({ mock: { upstream: mock.upstream, ...settings } });
  return { box, mock, host: await startHost(box, hostOptions) };
}

/** Fills the catalog cache, with a gateway of its own. */
export async function warm(box, options) {
  const host = await startHost(box, options);
  await host.discover();
  await Promise.all(
    ["prompts/list", "resources/list", "resources/templates/list"].map((method) => host.result(method)),
  );
  await host.close();
}
