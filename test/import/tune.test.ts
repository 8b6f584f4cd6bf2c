import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { run } from "../support/host.ts";
import { npmRegistry } from "../support/npm-registry.ts";
import { FILES, machine } from "./machine.ts";

const GITHUB = "@modelcontextprotocol/server-github";

async function setUp(names) {
  const box = machine();
  const registry = await npmRegistry(box);
  registry.publish(GITHUB, "1.0.0");
  registry.publish("pkg", "2.0.0");
  const npx = (spec) => ({ command: "npx", args: ["-y", spec, box.server().args[1]] });
  const all = { github: npx(GITHUB), latest: npx("pkg@latest") };
  box.write(FILES["claude-code"], { mcpServers: Object.fromEntries(names.map((name) => [name, all[name]])) });
  return box;
}

test("import pins and shares, says so, and undo takes the entry back", { timeout: 240_000 }, async () => {
  const box = await setUp(["github", "latest"]);
  const before = box.json(FILES["claude-code"]);
  const { report } = await box.import();
  expect(box.config().github).toMatchObject({ pin: "1.0.0", share: "user" });
  expect(Object.keys(box.config().latest)).toEqual(["upstream", "profiles"]);
  expect(report.notes.join("\n")).toMatch(/github gets "share": "user".*\ngithub is pinned to 1.0.0/);
  await run(box, ["unpin"]);
  await box.undo();
  expect(box.has("facade-home/facade.servers.json") && box.config().github).toBeFalsy();
  expect(box.json(FILES["claude-code"])).toEqual(before);
});

test("--no-pin still shares", { timeout: 240_000 }, async () => {
  const box = await setUp(["github"]);
  await box.import(["--no-pin"]);
  expect(box.config().github.share).toBe("user");
  expect(box.config().github.pin).toBeUndefined();
});

test("add pins and shares, and adds a server as it was if it only answers that way", { timeout: 240_000 }, async () => {
  const box = await setUp([]);
  const { stdout } = await run(box, ["add", "github", "--", "npx", GITHUB, box.server().args[1]]);
  expect(stdout).toContain("github is pinned to 1.0.0");
  expect(box.config().github).toMatchObject({ pin: "1.0.0", share: "user" });

  const mock = box.server({ exitAtStart: "wrong folder" });
  box.write("project.json", { exitAtStart: "" });
  const script = box.write(`tools/node_modules/${GITHUB}/index.mjs`, `import "${pathToFileURL(mock.args[0])}";`);
  const second = await run(box, ["add", "here", "--", process.execPath, script, mock.args[1]]);
  expect(second.stdout).toContain("here is neither pinned nor shared");
  expect(Object.keys(box.config().here)).toEqual(["upstream"]);
});

test("doctor --fix writes known settings, but not over the user's", { timeout: 240_000 }, async () => {
  const box = machine();
  const { args } = box.server();
  const path = "tools/node_modules/@modelcontextprotocol/server-memory/index.mjs";
  const upstream = {
    command: process.execPath,
    args: [box.write(path, `import "${pathToFileURL(args[0])}";`), args[1]],
  };
  box.configure({ plain: { upstream }, apart: { upstream, share: "window" } });
  await run(box, ["doctor", "--fix", "--yes"]);
  expect(box.config()).toEqual({
    plain: { upstream, share: "user", maxConcurrent: 1 },
    apart: { upstream, share: "window", maxConcurrent: 1 },
  });
});
