import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withStateLock } from "../../src/toolbox/state/lock.ts";
import { startHost, textOf } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";
import { callerIn, contextIn, scratchProject } from "./scratch-project.ts";

const MEMORY = "project-memory.json";
const note = (content) => ({ category: "c", content });
const entry = { namespace: "n", key: "k" };
const ralph = { mode: "ralph", session_id: "a" };
const RALPH = "state/sessions/a/ralph-state.json";
const ENTRY = "state/shared-memory/n/k.json";

test.each([
  [MEMORY, "project_memory_add_note", note("old"), "project_memory_write", { memory: {} }],
  [MEMORY, "project_memory_write", { memory: { a: 1 } }, "project_memory_write", { memory: { a: 2 }, merge: true }],
  ["notepad.md", "notepad_write_priority", { content: "old" }, "notepad_write_priority", { content: "new" }],
  [RALPH, "state_write", { ...ralph, iteration: 1 }, "state_write", { ...ralph, active: true }],
  [RALPH, "state_write", { ...ralph, iteration: 1 }, "state_clear", ralph],
  [ENTRY, "shared_memory_write", { ...entry, value: 1 }, "shared_memory_write", { ...entry, value: 2 }],
  [ENTRY, "shared_memory_write", { ...entry, value: 1 }, "shared_memory_delete", entry],
])("%s from %s %j is kept by %s, even if that is repeated", async (file, first, firstArgs, second, secondArgs) => {
  const { call, read } = scratchProject();
  await call(first, firstArgs);
  const before = read(file);
  expect(await call(second, secondArgs)).toMatch(/To undo this, copy .*\.previous over/);
  await call(second, secondArgs);
  expect(read(`${file}.previous`)).toBe(before);
});

test("pruned notes and a cleared team's runtime are kept", async () => {
  const { call, read, write } = scratchProject();
  write("notepad.md", "# Notepad\n\n## Working Memory\n### 2001-01-01 00:00\nold\n");
  expect(await call("notepad_prune")).toContain("To undo");
  expect(read("notepad.md.previous")).toContain("old");
  write("state/team/red/tasks.json", "[1]");
  await call("state_write", { mode: "team", session_id: "a", state: { team_name: "red" } });
  await call("state_clear", { mode: "team", session_id: "a" });
  expect(read("state/team.previous/red/tasks.json")).toBe("[1]");
});

test("a write that a stale copy overwrites after it was acknowledged is put back", async () => {
  const { call, json, save } = scratchProject();
  await call("project_memory_write", { memory: { build: { test: "old" } } });
  const stale = json(MEMORY);
  await call("project_memory_write", { memory: { build: { test: "new" }, ours: 1 }, merge: true });
  await call("project_memory_add_note", note("ours"));
  save(MEMORY, { ...stale, theirs: 1 });
  const all = { build: { test: "new" }, ours: 1, theirs: 1, customNotes: [note("ours")] };
  await expect.poll(() => json(MEMORY)).toMatchObject(all);
});

test.each([
  ["in place", ({ write }, edited) => write(MEMORY, edited)],
  ["and saved again by oh-my-claudecode", ({ save }, edited) => save(MEMORY, { ...edited, hotPaths: [] })],
  ["by putting an older text back", ({ path }, _, old) => writeFileSync(path(MEMORY), JSON.stringify(old, null, 2))],
])("text that a person removes at once stays removed: %s", async (_, edit) => {
  const project = scratchProject();
  const { call, json } = project;
  await call("project_memory_write", { memory: { kept: 1 } });
  const old = json(MEMORY);
  await call("project_memory_write", { memory: { build: "regretted" }, merge: true });
  await call("project_memory_add_note", note("regretted"));
  // Without times of birth, a file that was written in place cannot be told from a new one.
  if (edit.length === 3 && !statSync(project.path(MEMORY)).birthtimeMs) return;
  edit(project, { ...json(MEMORY), build: undefined, customNotes: [] }, old);
  expect(await call("project_memory_read")).not.toMatch(/regretted|_writes/);
  expect(project.read(MEMORY)).not.toContain("regretted");
});

test("a note outlasts a scan that began before it, and a removal outlasts a stale copy", async () => {
  const { call, json, save } = scratchProject();
  await call("project_memory_add_note", note("first"));
  const { customNotes } = json(MEMORY);
  await call("project_memory_add_note", note("second"));
  save(MEMORY, { version: "1.0.0", lastScanned: Date.now(), projectRoot: "/", directoryMap: {}, customNotes });
  const memory = JSON.parse(await call("project_memory_read"));
  expect(memory).toMatchObject({ directoryMap: {}, customNotes: [note("first"), note("second")] });
  const stale = json(MEMORY);
  await call("project_memory_write", { memory: { ...memory, customNotes: [] } });
  save(MEMORY, { ...stale, hotPaths: [] });
  expect(await call("project_memory_read")).toContain('"customNotes":[]');
});

test("an edit by hand is not taken for a cut to 20, and does not lose what was cut", async () => {
  const { call, json, write } = scratchProject();
  const notes = Array.from({ length: 23 }, (_, n) => ({ ...note(`${n}`), timestamp: n + 1 }));
  const after = async (stored, edited) => {
    await call("project_memory_write", { memory: { customNotes: stored } });
    write(MEMORY, { ...json(MEMORY), customNotes: edited });
    return JSON.parse(await call("project_memory_read", { section: "notes" })).customNotes;
  };
  const twenty = notes.slice(0, 20);
  const reworded = twenty.with(0, { ...notes[0], content: "reworded" });
  const swapped = [...twenty.toSpliced(5, 1), notes[20]];
  for (const edited of [reworded, swapped]) expect(await after(twenty, edited)).toEqual(edited);
  expect(await after(notes.slice(0, 22), notes.slice(3).toSpliced(5, 1))).toEqual(notes.toSpliced(8, 1));
});

test("a replacement that the user undoes stays undone", async () => {
  const { call, path } = scratchProject();
  await call("project_memory_add_note", note("old"));
  await call("project_memory_write", { memory: {} });
  copyFileSync(path(`${MEMORY}.previous`), path(MEMORY));
  expect(await call("project_memory_read")).toContain('"old"');
});

test("notes that another writer cuts to 20 come back, and one that the user removes does not", async () => {
  const { call, json, write } = scratchProject();
  const notes = Array.from({ length: 21 }, (_, n) => note(`${n}`));
  const read = async () => JSON.parse(await call("project_memory_read", { section: "notes" })).customNotes;
  await call("project_memory_write", { memory: { customNotes: notes } });
  write(MEMORY, { ...json(MEMORY), customNotes: notes.slice(1) });
  expect(await read()).toEqual(notes.slice(1));
  const theirs = { ...note("theirs"), timestamp: 1 };
  write(MEMORY, { ...json(MEMORY), customNotes: [...notes.slice(2), theirs] });
  expect(await read()).toEqual([...notes.slice(1), theirs]);
});

test("state is written under oh-my-claudecode's lock, in its form", async () => {
  const { call, has, path, root, write } = scratchProject();
  const lock = `${RALPH}.mutation.lock`;
  const owner = await withStateLock(path(RALPH), contextIn(root), () => JSON.parse(readFileSync(path(lock), "utf8")));
  expect(owner).toMatchObject({ version: 1, pid: process.pid, processStart: expect.stringMatching(/\d+$/) });
  write(lock, { ...owner, pid: process.ppid });
  const writing = call("state_write", ralph);
  await call("notepad_write_manual", { content: "Another call goes ahead." });
  expect(has(RALPH)).toBe(false);
  rmSync(path(lock));
  await writing;
  expect(has(RALPH)).toBe(true);
});

test("a linked work tree sees the main one's directives, but a folder that only claims to be one does not", async () => {
  const box = sandbox();
  const [main, linked] = [join(box.dir, "main"), join(box.dir, "linked")];
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args], { env: box.env });
  git("init", "-q", main);
  git("-C", main, "commit", "-q", "--allow-empty", "-m", "First");
  git("-C", main, "worktree", "add", "-q", linked);
  box.write("claims/.git", readFileSync(join(linked, ".git"), "utf8"));
  await callerIn(main)("project_memory_add_directive", { directive: "Never push" });
  expect(await callerIn(linked)("project_memory_read", { section: "directives" })).toContain("Never push");
  expect(await callerIn(join(box.dir, "claims"))("project_memory_read")).not.toContain("Never push");
  expect(existsSync(join(linked, ".omc"))).toBe(false);
});

test("reads are structured, and a refusal gives its cause once", async () => {
  const { box, root } = scratchProject();
  const host = await startHost(box);
  const at = { ...entry, workingDirectory: root };
  await host.call("t__shared_memory_write", { ...at, value: { a: [1] } });
  const read = await host.call("t__shared_memory_read", at);
  expect([read.structuredContent.value, JSON.parse(textOf(read)).value]).toEqual([{ a: [1] }, { a: [1] }]);
  const refusal = await host.call("t__ast_grep_search", { pattern: "a", language: "js" });
  expect(JSON.stringify(refusal).match(/kotlin/g)).toHaveLength(1);
});
