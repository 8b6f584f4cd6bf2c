import { expect, test } from "vitest";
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
  await box.undo();
  expect(box.json(FILES["claude-code"])).toEqual(before);
});

test("--no-pin still shares", { timeout: 240_000 }, async () => {
  const box = await setUp(["github"]);
  await box.import(["--no-pin"]);
  expect(box.config().github.share).toBe("user");
  expect(box.config().github.pin).toBeUndefined();
});
