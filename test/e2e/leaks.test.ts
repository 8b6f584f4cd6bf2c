import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { recipes, secrets, tracesIn, written } from "../support/encodings.ts";
import { ownTextOf, run, startHost, textOf } from "../support/host.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const SERVER = join(ROOT, "test/support/talkative-server.mjs");
const SECRET = "S Zq8rT2vLm9Xw4Kp7&E";

function setUp(secret, said, settings = {}) {
  const box = sandbox();
  const store = (KEY) => box.write("facade-home/secrets.json", { format: 1, secrets: { KEY } });
  const env = { KEY: "${secret:KEY}" };
  const upstream = (...args) => ({ command: process.execPath, args: [SERVER, box.write("said", said), ...args], env });
  store(secret);
  return { box, store, upstream, servers: { s: { upstream: upstream(), used: ["*"], ...settings } } };
}

/** A host that fills in a form with its first choice, and keeps all that the gateway writes. */
async function listen(box, options) {
  const answer = ({ params }) => {
    const [[field, { enum: choices }] = [undefined, {}]] = Object.entries(params.requestedSchema?.properties ?? {});
    return field ? { action: "accept", content: { [field]: choices[0] } } : new Promise(() => {});
  };
  const host = await startHost(box, { capabilities: { elicitation: {}, sampling: {} }, answer, ...options });
  host.output = JSON.stringify(host.hello);
  host.child.stdout.on("data", (chunk) => {
    host.output += chunk;
  });
  return host;
}

function expectNoTrace(box, outputs, said) {
  const files = readdirSync(box.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "secrets.json")
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  const lines = [...outputs, ...files].flatMap((text) => text.split("\n"));
  expect(lines.filter((line) => tracesIn(line, said).length > 0)).toEqual([]);
}

test.each(fc.sample(fc.tuple(secrets, recipes), { seed: 2, numRuns: 5 }))(
  "the secret %j, written by %j, is in nothing that leaves or is stored, and all still works",
  async (secret, recipe) => {
    const said = written(secret, recipe);
    const { box, upstream, servers } = setUp(secret, said);
    const web = createServer((_, response) => response.writeHead(500).end(`<p>${said}</p>`)).listen(0, "127.0.0.1");
    onTestFinished(() => void web.close());
    await once(web, "listening");
    const url = `http://127.0.0.1:${web.address().port}/?k=\${secret:KEY}`;
    box.configure({
      ...servers,
      refuses: { upstream: upstream("error") },
      junk: { upstream: upstream("junk") },
      web: { upstream: { url } },
    });
    const host = await listen(box);

    const [tool] = (await host.result("tools/list")).tools;
    const [[field, { enum: choices }]] = Object.entries(tool.inputSchema.properties);
    expect(ownTextOf(await host.tool(tool.name, { [field]: choices[0] }))).toBe("true");
    const [{ uri }] = (await host.result("resources/list")).resources;
    const [{ uriTemplate }] = (await host.result("resources/templates/list")).resourceTemplates;
    await host.result("resources/read", { uri });
    await host.result("resources/read", { uri: uriTemplate.replace("{id}", "7") });
    await host.result("resources/subscribe", { uri });
    await host.result("prompts/list");
    await host.result("prompts/get", { name: "s__greet" });
    await host.result("completion/complete", { ref: { type: "ref/prompt", name: "s__greet" }, argument: {} });
    const talked = await host.result("tools/call", { name: "s__talk", _meta: { progressToken: 1 } });
    expect(ownTextOf(talked)).toBe("true");
    for (const kind of ["progress", "message", "resources/updated", "cancelled"]) {
      expect(host.heard(`notifications/${kind}`), kind).toHaveLength(1);
    }
    await expect(host.call("s__fail")).rejects.toThrow("bad ");
    for (const name of ["s__crash", "refuses__x", "web__x"]) expect(textOf(await host.call(name))).toContain("***");
    expect(textOf(await host.call("junk__x"))).toContain("not valid JSON");
    await host.discover({ server: "s" });
    await host.tool("describe", { tool: "s__talk" });
    await host.call("facade__status");
    await host.close();

    const commands = await Promise.all([run(box, ["status", "refuses", "web"]), run(box, ["call", "s__fail"])]);
    expectNoTrace(box, [host.output, host.stderr, ...commands.flatMap(({ stdout, stderr }) => [stdout, stderr])], said);
  },
);

test("a secret that has been replaced stays masked", async () => {
  const { box, store, servers } = setUp(SECRET, SECRET);
  box.configure(servers);
  const host = await listen(box);
  await expect(host.call("s__fail")).rejects.toThrow("bad ***");
  store("another-secret-1");
  await expect(host.call("s__fail")).rejects.toThrow("bad ***");
  await host.close();
  expectNoTrace(box, [host.output, host.stderr]);
});

test("a masked address works in a later session, which has listed nothing", async () => {
  const { box, servers } = setUp(SECRET, SECRET);
  box.configure(servers);
  const host = await listen(box);
  const { contents } = await host.result("resources/read", { uri: "db://me:MASKED@host/table" });
  expect(contents).toEqual([{ uri: "db://me:MASKED@host/table", text: "***" }]);
  await expect(host.result("resources/read", { uri: "db://me:MASKED@elsewhere/table" })).rejects.toThrow("bad");
});

test("a rule still binds a tool whose name is masked", async () => {
  const { box, servers } = setUp(SECRET, SECRET, { deny: ["get_S *"] });
  box.configure(servers);
  const host = await listen(box);
  expect(textOf(await host.call("s__get_MASKED"))).toContain("a rule matches the tool");
});

test("large messages are masked whole, keep their order, and their addresses work", async () => {
  const { box, servers } = setUp(SECRET, SECRET);
  box.configure(servers);
  const host = await listen(box);
  const prompt = (size) => host.result("prompts/get", { name: "s__greet", arguments: { size } });
  const [{ content }, { content: link }] = (await prompt("large")).messages;
  expect([content.text.length, content.text.slice(-4)]).toEqual([780_003, "\n***"]);
  expect((await host.result("resources/read", { uri: link.uri })).contents[0].text).toBe("***");
  await expect(prompt("refused")).rejects.toThrow("\n***");
  await host.result("tools/call", { name: "s__shout", _meta: { progressToken: 1 } });
  expect(host.output.match(/notifications\/(progress|message)|"done"/g)).toEqual([
    "notifications/progress",
    "notifications/message",
    '"done"',
  ]);
  await host.close();
  expectNoTrace(box, [host.output, host.stderr]);
});
