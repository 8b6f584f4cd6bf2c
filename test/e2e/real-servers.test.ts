import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { jsonOf, textOf } from "../support/host.ts";
import { everythingOverHttp, realServer } from "../support/real-servers.ts";
import { FACADE, PACKAGE, ROOT, sandbox } from "../support/sandbox.ts";

const META_TOOLS = ["discover", "describe", "call"];
const facade = (...args) => ({ command: process.execPath, args: [FACADE, ...args] });

async function connect(box, program, client = new Client({ name: "test", version: "1" })) {
  await client.connect(new StdioClientTransport({ ...program, env: box.env, cwd: box.dir, stderr: "ignore" }));
  onTestFinished(() => client.close());
  const use = (name, args = {}) => client.callTool({ name, arguments: args });
  return { client, use, listed: async () => (await client.listTools()).tools.map((tool) => tool.name) };
}

function threeServers() {
  const box = sandbox();
  box.write("files/note.txt", "remember the milk");
  box.configure({
    everything: { upstream: realServer("everything"), used: ["get-sum", "ECHO"] },
    files: { upstream: realServer("filesystem", join(box.dir, "files")), used: ["read_text_file"] },
    memory: { upstream: { ...realServer("memory"), env: { MEMORY_FILE_PATH: join(box.dir, "graph.jsonl") } } },
  });
  return box;
}

describe("in front of three real servers", () => {
  test("lists the used tools in their order, then the meta-tools", async () => {
    const { listed } = await connect(threeServers(), facade());
    expect(await listed()).toEqual(["everything__get-sum", "everything__echo", "files__read_text_file", ...META_TOOLS]);
  });

  test("an agent finds, reads up on and calls a tool that is not listed", async () => {
    const { use } = await connect(threeServers(), facade());
    const [tool] = textOf(await use("discover", { query: "create entities in the knowledge graph" })).split("(");
    expect(tool).toBe("memory__create_entities");
    expect(jsonOf(await use("describe", { tool })).inputSchema.required).toEqual(["entities"]);

    const entities = [{ name: "milk", entityType: "drink", observations: ["white"] }];
    await use("call", { tool, args: { entities } });
    expect((await use("call", { tool: "memory__read_graph" })).structuredContent.entities).toEqual(entities);
  });

  test("a listed tool's result passes the client's check of its output schema", async () => {
    const box = threeServers();
    const { use, listed } = await connect(box, facade());
    await listed();
    const result = await use("files__read_text_file", { path: join(box.dir, "files/note.txt") });
    expect(result.structuredContent).toEqual({ content: "remember the milk" });
  });

  test("results, prompts and resources equal those of a direct connection", async () => {
    const box = threeServers();
    const [direct, relayed] = await Promise.all([connect(box, realServer("everything")), connect(box, facade())]);
    for (const [name, args] of [
      ["get-tiny-image", {}],
      ["get-annotated-message", { messageType: "error", includeImage: true }],
      ["get-resource-links", { count: 2 }],
      ["get-sum", { a: 1, b: 2 }],
    ]) {
      expect(await relayed.use(`everything__${name}`, args)).toEqual(await direct.use(name, args));
    }
    expect(await relayed.client.getPrompt({ name: "everything__simple-prompt" })).toEqual(
      await direct.client.getPrompt({ name: "simple-prompt" }),
    );
    const { resources } = await direct.client.listResources();
    expect((await relayed.client.listResources()).resources).toEqual(expect.arrayContaining(resources));
    expect(await relayed.client.readResource(resources[0])).toEqual(await direct.client.readResource(resources[0]));
  });

  test("a server that takes its folders from roots has them by its very first call", async () => {
    const box = sandbox();
    const note = box.write("project/note.txt", "from the root");
    box.configure({ files: { upstream: realServer("filesystem") } });
    const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: {} } });
    client.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: [{ uri: pathToFileURL(join(box.dir, "project")).href }],
    }));
    const { use } = await connect(box, facade(), client);
    expect(textOf(await use("files__read_text_file", { path: note }))).toBe("from the root");
  });

  test("--only serves some of them", async () => {
    const { use, listed } = await connect(threeServers(), facade("--only", "files,memory"));
    expect(await listed()).toEqual(["files__read_text_file", ...META_TOOLS]);
    expect((await use("call", { tool: "everything__echo", args: { message: "hi" } })).isError).toBe(true);
  });
});

describe.each([
  ["the built file", (name) => facade("--server", name)],
  [
    "the source under Bun",
    (name) => ({
      command: join(ROOT, "node_modules/.bin/bun"),
      args: ["run", join(PACKAGE, "src/facade.ts"), "--server", name],
    }),
  ],
])("--server, from %s", (_, program) => {
  test.each([
    ["everything", ["get-sum", "echo"], "echo", { message: "hi" }, "Echo: hi"],
    ["files", ["read_text_file"], "list_allowed_directories", {}, "files"],
    ["memory", [], "read_graph", {}, "entities"],
  ])("serves %s alone, without a prefix", async (server, used, tool, args, expected) => {
    const { use, listed } = await connect(threeServers(), program(server));
    expect(await listed()).toEqual([...used, ...META_TOOLS]);
    expect(textOf(await use("discover", { query: tool }))).toMatch(new RegExp(`^${tool}\\(`));
    expect(textOf(await use("call", { tool, args }))).toContain(expected);
    expect(textOf(await use(tool, args))).toContain(expected);
  });

  test.each(["streamableHttp", "sse"])("reaches a server over %s", async (transport) => {
    const box = sandbox();
    box.configure({ remote: { upstream: { url: await everythingOverHttp(box, transport) }, used: ["echo"] } });
    const { use, listed } = await connect(box, program("remote"));
    expect(await listed()).toEqual(["echo", ...META_TOOLS]);
    expect(textOf(await use("echo", { message: "héllo" }))).toBe("Echo: héllo");
  });
});

test("the gateway relays progress from a server over HTTP", async () => {
  const box = sandbox();
  box.configure({ remote: { upstream: { url: await everythingOverHttp(box, "streamableHttp") }, used: ["echo"] } });
  const { client, use, listed } = await connect(box, facade());
  expect(await listed()).toEqual(["remote__echo", ...META_TOOLS]);
  expect(textOf(await use("discover", { query: "sum" }))).toMatch(/^remote__get-sum\(/);
  const steps = [];
  const call = { tool: "remote__trigger-long-running-operation", args: { duration: 0.3, steps: 3 } };
  await client.callTool({ name: "call", arguments: call }, undefined, {
    onprogress: ({ progress }) => steps.push(progress),
  });
  expect(steps).toEqual([1, 2, 3]);
});
