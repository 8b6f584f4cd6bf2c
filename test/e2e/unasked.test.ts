import { chmodSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, onTestFinished, test } from "vitest";
import { createToolboxServer } from "../../src/index.ts";
import { startHost, textOf } from "../support/host.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";

const search = (path) => ["t__ast_grep_search", { pattern: "$A", language: "json", path }];

/** The project `app`, in which the host starts, beside the project `other`. Each file of that one says "private". */
async function start({ roots, cwd = "app" } = {}) {
  const box = sandbox();
  const [app, other] = ["app", "other"].map((name) => join(box.dir, name));
  for (const name of ["app", "other"]) box.write(`${name}/.git/HEAD`, "ref: refs/heads/main\n");
  box.write("app/src/a.json", '["own"]');
  box.write("other/a.json", '["private"]');
  box.write("other/.omc/project-memory.json", { customNotes: [{ content: "private" }] });
  box.write("other/.agents/skills/s.md", "---\nid: s\nname: s\ndescription: private\ntriggers: [s]\n---\ntext");
  const entry = { cwd: other, message: { role: "user", content: "word private" } };
  box.write(`.claude/projects/${other.replace(/[^a-z\d]/gi, "-")}/s.jsonl`, `${JSON.stringify(entry)}\n`);
  box.write("facade-home/secrets.json", { format: 1, secrets: { KEY: "private" } });
  box.configure({ t: { upstream: { builtin: "toolbox" }, used: ["*"] } });
  symlinkSync(other, join(app, "link"));
  symlinkSync(join(other, ".agents"), join(app, ".agents"));
  const answer = () => ({ roots: roots.map((name) => ({ uri: pathToFileURL(join(box.dir, name)).href })) });
  const host = await startHost(box, { cwd: join(box.dir, cwd), capabilities: roots ? { roots: {} } : {}, answer });
  return {
    box,
    read: (tool, args) => host.tool("facade__read", { tool, args }).then(textOf),
    direct: (tool, args) => host.tool(tool, args).then(textOf),
    call: (tool, args) => host.call(tool, args).then(textOf),
  };
}

test("what lies outside the project is read through call, and by no route that runs unasked", async () => {
  const { read, direct, call } = await start();
  for (const request of [
    search("../other/a.json"),
    search("~/other"),
    search("link/a.json"),
    ["t__project_memory_read", { workingDirectory: "../other" }],
    ["t__project_memory_read", { workingDirectory: "link" }],
    ["t__load_omc_skills_local", { projectRoot: "../other" }],
    ["t__load_omc_skills_local", {}],
    ["t__session_search", { query: "word", project: "all" }],
    ["t__session_search", { query: "word", project: "other" }],
    ["t__session_search", { query: "word", workingDirectory: "../other" }],
  ]) {
    for (const unasked of [read, direct]) {
      const text = await unasked(...request);
      expect(text).toContain("not read unasked");
      expect(text).not.toMatch(/\bprivate(?!\/)/);
    }
    expect(await call(...request)).toMatch(/\bprivate(?!\/)/);
  }
  expect(await read(...search("."))).toContain("own");
});

test("each of the host's roots is read unasked, and a home folder that is no root is not", async () => {
  expect(await (await start({ roots: ["app", "other"] })).read(...search("../other"))).toContain('["private"]');
  expect(await (await start({ cwd: "" })).read(...search("other"))).toContain("not read unasked");
});

test("the gateway's home is read by no route", async () => {
  const { box, read, call } = await start({ roots: [""] });
  symlinkSync(join(box.home, "secrets.json"), join(box.dir, "app/keys.json"));
  for (const route of [read, call]) {
    for (const path of ["facade-home/secrets.json", "facade-home", "app/keys.json"]) {
      expect(await route(...search(path))).toContain("gateway's home");
    }
    expect(await route("t__ast_grep_search", { pattern: '"KEY"', language: "json" })).toContain(
      "secrets.json: in the gateway's home",
    );
  }
  expect(await call("t__lsp_document_symbols", { file: "app/keys.json" })).toContain("gateway's home");
});

test("links below .omc do not reach a gateway's home that lies in the project", async () => {
  const box = sandbox();
  const home = join(box.dir, "app/facade");
  box.write("app/facade/secrets.json", { format: 1, secrets: { KEY: "private" } });
  box.write("app/facade/facade.servers.json", { t: { upstream: { builtin: "toolbox" } } });
  symlinkSync(".", join(box.dir, "app/.omc"));
  symlinkSync("facade/secrets.json", join(box.dir, "app/project-memory.json"));
  const host = await startHost(box, { cwd: join(box.dir, "app"), env: { MCP_FACADE_HOME: home } });
  expect(textOf(await host.tool("facade__read", { tool: "t__project_memory_read" }))).toContain("gateway's home");
});

test("tools that start the project's programs do not run unasked, and the list of them quotes no file", async () => {
  const { box, read } = await start();
  expect(await read("t__lsp_hover", { file: "src/a.json", line: 1, character: 0 })).toContain("not a read-only tool");
  chmodSync(box.write("app/node_modules/.bin/tsc", ""), 0o755);
  box.write("app/node_modules/typescript/index.js", "");
  symlinkSync(box.write("other/key", "private"), join(box.dir, "app/node_modules/typescript/package.json"));
  expect(await read("t__lsp_servers", {})).not.toMatch(/\bprivate(?!\/)/);
});

test.each([false, true])("the library's server, with readsOutside %j", async (readsOutside) => {
  const box = sandbox();
  box.write("app/a.json", '["own"]');
  box.write("other/a.json", '["private"]');
  const server = createToolboxServer({ project: join(box.dir, "app"), readsOutside });
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => server.close());
  const found = (path) => client.callTool({ name: "ast_grep_search", arguments: search(path)[1] }).then(textOf);
  expect(await found(".")).toContain("own");
  expect(await found("../other")).toContain(readsOutside ? '["private"]' : "not read unasked");
});

test("the toolbox is confined where a module offers it too", async () => {
  const box = sandbox();
  box.write("app/a.json", '["own"]');
  box.write("other/a.json", '["private"]');
  const library = JSON.stringify(pathToFileURL(join(dirname(FACADE), "index.mjs")).href);
  const module = box.write("tools.mjs", `export default (await import(${library})).toolboxTools();`);
  box.configure({ t: { upstream: { module } } });
  const host = await startHost(box, { cwd: join(box.dir, "app") });
  const [tool, args] = search("../other");
  expect(textOf(await host.tool("facade__read", { tool, args }))).toContain("not read unasked");
  expect(textOf(await host.call(tool, args))).toContain('["private"]');
});
