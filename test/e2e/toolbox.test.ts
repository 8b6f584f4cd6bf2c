import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { createToolboxServer, defineTool, toolboxTools } from "../../dist/index.mjs";
import { startHost, textOf } from "../support/host.ts";
import { isRunning, sandbox, tool } from "../support/sandbox.ts";
import { scratchProject } from "../toolbox/scratch-project.ts";

const META_TOOLS = ["discover", "describe", "call"];

async function connect(server, capabilities = {}) {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => server.close());
  return Object.assign(client, { call: (name, args = {}) => client.callTool({ name, arguments: args }) });
}

const WAYS = {
  async "through the gateway"({ box, root }, env) {
    const host = await startHost(box, { cwd: root, env });
    const names = async () => (await host.discover({ server: "t", limit: 100 })).match(/(?<=^t__)\w+/gm);
    return { names, call: (name, args) => host.call(`t__${name}`, args) };
  },
  async alone({ box, root }, env) {
    box.configure({ t: { upstream: { builtin: "toolbox" }, used: ["*"], compress: false } });
    const host = await startHost(box, { cwd: root, env, args: ["--server", "t"] });
    return {
      host,
      names: async () => (await host.listed()).filter((name) => !META_TOOLS.includes(name)),
      call: host.tool,
    };
  },
  async "in process"({ root }, env) {
    const client = await connect(createToolboxServer({ project: root, env }));
    return { client, names: async () => (await client.listTools()).tools.map(({ name }) => name), call: client.call };
  },
};

describe.each(Object.keys(WAYS))("%s", (way) => {
  test("the toolbox is listed, works in the project, and enforces its schemas", async () => {
    const project = scratchProject();
    const { names, call } = await WAYS[way](project, {});
    expect((await names()).sort()).toEqual(
      toolboxTools({})
        .map(({ name }) => name)
        .sort(),
    );
    expect((await names()).join()).not.toContain("interop");
    await call("notepad_write_manual", { content: "a note" });
    expect(project.read("notepad.md")).toContain("a note");
    expect(textOf(await call("trace_timeline"))).toMatch(/^No trace/);
    const refused = await call("trace_timeline", { last: 0 });
    expect([refused.isError, textOf(refused)]).toEqual([
      true,
      expect.stringContaining("Invalid arguments for trace_timeline"),
    ]);
  });

  test("the environment turns groups off and on", async () => {
    const project = scratchProject();
    const env = { OMC_DISABLE_TOOLS: " Notepad ,memory,unknown", OMC_INTEROP_TOOLS_ENABLED: "1" };
    const { names, call } = await WAYS[way](project, env);
    const listed = await names();
    expect(listed.filter((name) => /^(notepad|project_memory)_/.test(name))).toEqual([]);
    expect(listed).toEqual(expect.arrayContaining(["shared_memory_read", "interop_send_task"]));
    expect(
      await call("notepad_write_manual", { content: "x" }).then(
        (result) => result.isError,
        () => true,
      ),
    ).toBe(true);
    expect(project.has("notepad.md")).toBe(false);
  });
});

test("a gateway that doesn't use the toolbox loads none of it", async () => {
  const loadedFor = async (entry, name) => {
    const box = sandbox();
    const spy = box.write(
      "spy.cjs",
      `const vm = require("vm");
      vm.Script = class extends vm.Script {
        constructor(source, options) {
          super(source, options);
          require("fs").appendFileSync(__dirname + "/loaded", source);
        }
      };`,
    );
    box.configure({ mock: { upstream: box.mock({ tools: [tool("echo")] }).upstream, used: ["*"] }, ...entry });
    const host = await startHost(box, { nodeArgs: ["--require", spy] });
    await host.listed();
    expect((await host.call(name, {})).isError).toBeFalsy();
    const loaded = readFileSync(join(box.dir, "loaded"), "utf8");
    return loaded.match(/OMC_STATE_DIR|trace_timeline/g) ?? [];
  };
  const configured = { t: { upstream: { builtin: "toolbox" } } };
  expect(await loadedFor({}, "mock__echo")).toEqual([]);
  expect(await loadedFor(configured, "mock__echo")).toEqual([]);
  expect(await loadedFor(configured, "t__load_omc_skills_global")).not.toEqual([]);
});

describe("the library's server", () => {
  test("advertises the same schemas as the gateway", async () => {
    const env = { OMC_INTEROP_TOOLS_ENABLED: "1" };
    const { host } = await WAYS.alone(scratchProject(), env);
    const { client } = await WAYS["in process"](scratchProject(), env);
    const essence = ({ tools }) =>
      tools
        .filter(({ name }) => !META_TOOLS.includes(name))
        .map(({ name, description, annotations, inputSchema: { $schema, ...schema } }) => [
          name,
          description,
          annotations,
          schema,
        ]);
    expect(essence(await client.listTools())).toEqual(essence(await host.result("tools/list")));
  });

  test("takes the user's tools, which get the client's root and can report progress", async () => {
    const { root } = scratchProject();
    const where = defineTool({
      name: "where",
      description: "",
      schema: {},
      handler: (_args, context) => {
        context.progress("looking");
        return context.project();
      },
    });
    const server = createToolboxServer({ tools: [where] });
    server.registerTool("later", { inputSchema: { n: z.number() } }, ({ n }) => ({
      content: [{ type: "text", text: `${n}` }],
    }));
    const client = await connect(server, { roots: {} });
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
    const heard = [];
    expect(
      textOf(await client.callTool({ name: "where" }, undefined, { onprogress: (each) => heard.push(each.message) })),
    ).toBe(root);
    expect(heard).toEqual(["looking"]);
    expect(textOf(await client.call("later", { n: 1 }))).toBe("1");
    expect(() => createToolboxServer({ tools: [{ name: "half", description: "" }] })).toThrow('tool "half": handler');
  });

  test("gives its tools a partial env on top of the process's, and leaves that alone", async () => {
    const client = await connect(createToolboxServer({ project: scratchProject().root, env: { WHO: "ann" } }));
    const code = "import os; print(os.environ['WHO'], os.environ['HOME'])";
    const result = await client.call("python_repl", { action: "execute", researchSessionID: "a", code });
    expect(textOf(result)).toContain(`ann ${process.env.HOME}`);
    expect(process.env.WHO).toBeUndefined();
  });

  test("each server has Python sessions of its own", async () => {
    const servers = [1, 2].map(() => createToolboxServer({ project: scratchProject().root }));
    const [first, second] = await Promise.all(servers.map((server) => connect(server)));
    const run = async (client, code) =>
      textOf(await client.call("python_repl", { action: "execute", researchSessionID: "same", code }));
    await run(first, "x = 41");
    expect(await run(second, "x")).toContain("NameError");
    await servers[1].close();
    expect(await run(first, "x + 1")).toContain("value:\n42");
  });

  test.each(["server", "client"])("stops Python when the %s closes", async (side) => {
    const server = createToolboxServer({ project: scratchProject().root });
    const client = await connect(server);
    const code = "import os; print('pid', os.getpid())";
    const result = await client.call("python_repl", { action: "execute", researchSessionID: side, code });
    const pid = Number(/pid (\d+)/.exec(textOf(result))[1]);
    expect(isRunning(pid)).toBe(true);
    await { server, client }[side].close();
    if (side === "client") await expect.poll(() => isRunning(pid)).toBe(false);
    expect(isRunning(pid)).toBe(false);
  });
});
