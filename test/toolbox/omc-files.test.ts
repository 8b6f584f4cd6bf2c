import { spawnSync } from "node:child_process";
import fs, { rmSync, utimesSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { writeText } from "../../src/toolbox/omc/files.ts";
import { jsonText, readJson } from "../../src/toolbox/omc/json.ts";
import { withLock } from "../../src/toolbox/omc/lock.ts";
import { startHost } from "../support/host.ts";
import { callerIn, scratchProject } from "./scratch-project.ts";

test("JSON is written back with its numbers as they came", () => {
  const project = scratchProject();
  fc.assert(
    fc.property(fc.jsonValue(), fc.bigInt(), (value, big) => {
      const text = `{"value":${JSON.stringify(value)},"big":[${big},1e999,0.12345678901234567890],"text":"\\"${big}"}`;
      expect(jsonText(readJson(project.write("a.json", text)))).toBe(text);
    }),
  );
});

test("a file with a long number beside millions of escapes can be read", () => {
  const text = `{"text":"${"\\n".repeat(4e6)}","id":9007199254740993}`;
  expect(jsonText(readJson(scratchProject().write("a.json", text))) === text).toBe(true);
});

test.for([
  ["shared_memory_write", '"namespace":"n","key":"k","value":', "state/shared-memory/n/k.json"],
  ["state_write", '"mode":"ralph","iteration":0.10000000000000001,"state":', "state/ralph-state.json"],
  ["project_memory_write", '"merge":true,"memory":', "project-memory.json"],
])("%s stores numbers as they came", async ([tool, head, file]) => {
  const project = scratchProject();
  const host = await startHost(project.box, { cwd: project.root });
  const params = `{"name":"t__${tool}","arguments":{${head}{"ids":[9007199254740993,1e400]}}}`;
  host.write(`{"jsonrpc":"2.0","id":"big","method":"tools/call","params":${params}}`);
  await host.replyTo("big");
  expect(project.read(file).replace(/\s/g, "")).toContain('"ids":[9007199254740993,1e400]');
});

test("a new text is flushed before it takes the old one's place, and its folder after that", () => {
  const project = scratchProject();
  const file = project.write("a", "old");
  const atFlush = [];
  const flush = vi.spyOn(fs, "fsyncSync").mockImplementation((descriptor) => {
    const stats = fs.fstatSync(descriptor);
    atFlush.push(project.read("a"), stats.isDirectory() ? "folder" : stats.size);
  });
  syncBuiltinESMExports();
  writeText(file, "newer");
  flush.mockRestore();
  syncBuiltinESMExports();
  expect(atFlush).toEqual(["old", 5, "newer", "folder"]);
});

test("a lock names its holder, and is gone after the work, even if that fails", async () => {
  const project = scratchProject();
  const { signal } = new AbortController();
  const held = await withLock(project.path("a"), signal, () => project.json("a.lock"));
  expect(held).toEqual({ pid: process.pid, timestamp: expect.any(Number) });
  await expect(withLock(project.path("a"), signal, () => JSON.parse("{"))).rejects.toThrow(SyntaxError);
  expect(project.list()).toEqual([]);
});

test.for([
  ["a dead process's", () => ({ pid: spawnSync(process.execPath, ["-v"]).pid, timestamp: Date.now() })],
  ["an empty", () => ""],
])("%s fresh lock is taken over", async ([, content]) => {
  const project = scratchProject();
  project.write("notepad.md.lock", content());
  await project.call("notepad_write_manual", { content: "stored" });
  expect(project.list()).toEqual(["notepad.md"]);
});

test("a live process's lock is awaited however old it is, while other calls go on, until the call is cancelled", async () => {
  const project = scratchProject();
  const lock = project.write("notepad.md.lock", { pid: process.ppid, timestamp: 0 });
  utimesSync(lock, 0, 0);
  const waiting = project.call("notepad_write_manual", { content: "patient" });
  const cancelled = callerIn(project.root, AbortSignal.abort(new Error("cancelled")));
  await expect(cancelled("notepad_write_manual", { content: "hasty" })).rejects.toThrow("cancelled");
  await project.call("state_write", { mode: "ralph" });
  expect(project.has("notepad.md")).toBe(false);
  rmSync(lock);
  await waiting;
  expect(project.read("notepad.md")).toContain("patient");
});

test("four gateways that write at once, starting on abandoned locks, lose nothing", async () => {
  const project = scratchProject();
  const hosts = await Promise.all([0, 1, 2, 3].map(() => startHost(project.box, { cwd: project.root })));
  for (const file of ["notepad.md", "project-memory.json", "state/team-state.json"]) {
    utimesSync(project.write(`${file}.lock`, ""), 0, 0);
  }
  const ids = Array.from({ length: 60 }, (_, index) => `id-${index}`);
  const results = await Promise.all(
    ids.flatMap((id, index) =>
      Object.entries({
        notepad_write_working: { content: id },
        project_memory_add_note: { category: "test", content: id },
        project_memory_add_directive: { directive: id },
        project_memory_write: { memory: { build: { [id]: true } }, merge: true },
        state_write: { mode: "team", state: { [id]: true } },
      }).map(([tool, args]) => hosts[index % 4].call(`t__${tool}`, args)),
    ),
  );
  expect(results.filter((result) => result.isError)).toEqual([]);
  const memory = project.json("project-memory.json");
  for (const stored of [
    project.read("notepad.md").match(/id-\d+/g),
    memory.customNotes.map((note) => note.content),
    memory.userDirectives.map((each) => each.directive),
    Object.keys(memory.build),
    Object.keys(project.json("state/team-state.json")).filter((key) => key !== "_meta"),
  ]) {
    expect(stored.toSorted()).toEqual(ids.toSorted());
  }
  expect(project.list()).toEqual(["notepad.md", "project-memory.json", "project-memory.json.lists", "state"]);
});
