import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { whenFree } from "../../src/disk/busy.ts";
import { FILES, machine, moved, TOKEN } from "../import/machine.ts";
import { run } from "../support/host.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

function scanner(box) {
  const RENAMED = box.write("renamed", "");
  const NODE_OPTIONS = `--require ${JSON.stringify(join(ROOT, "test/support/scanner.cjs"))}`;
  return { env: { RENAMED, NODE_OPTIONS }, renamed: () => readFileSync(RENAMED, "utf8") };
}

test("every rename in the source is the one that waits for a busy file", () => {
  const renames = /\brenameSync\b|\bfs\.(promises\.)?rename\(|\brename\b[^;]*from "node:fs/;
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const textOf = (file) => readFileSync(join(ROOT, "src", file), "utf8").replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  expect(files.filter((file) => renames.test(textOf(file)))).toEqual([join("disk", "busy.ts")]);
});

test("a file that stays busy fails with its cause, and any other failure is not tried again", () => {
  const triesFor = (code) => {
    let tries = 0;
    const work = () => {
      tries++;
      throw Object.assign(new Error(code), { code });
    };
    expect(() => whenFree(work)).toThrow(code);
    return tries;
  };
  expect(triesFor("EBUSY")).toBeGreaterThan(3);
  expect(triesFor("ENOSPC")).toBe(1);
});

test("under a scanner, a catalog is saved and an earlier one is moved aside", async () => {
  const box = sandbox();
  const { env, renamed } = scanner(box);
  for (const { upstream } of [box.mock(), box.mock()]) {
    box.configure({ mock: { upstream } });
    expect(await run(box, ["call", "mock__echo"], { env })).toMatchObject({ status: 0, stderr: "" });
  }
  expect(renamed()).toContain(box.catalogFile("mock"));
  expect(renamed()).toContain(join(box.home, "catalogs", "mock@"));
});

test("under a scanner, import and its undo rewrite the host's file", async () => {
  const box = machine();
  const { env, renamed } = scanner(box);
  const file = box.write(FILES.vscode, { servers: { work: { ...box.server(), env: { API_TOKEN: TOKEN } } } });
  const before = box.read(FILES.vscode);
  expect(moved((await box.import([], env)).report)).toEqual(["work"]);
  expect(renamed()).toContain(file);
  expect(box.read(FILES.vscode)).not.toContain(TOKEN);
  expect((await run(box, ["import", "--undo", "--yes"], { env })).status).toBe(0);
  expect(box.read(FILES.vscode)).toBe(before);
});
