import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeMemory } from "../../src/toolbox/project-memory/merge.ts";
import { scratchProject } from "./scratch-project.ts";

const FILE = "project-memory.json";
const sectionOf = async (project, section) =>
  Object.values(JSON.parse(await project.call("project_memory_read", { section })))[0];

test("the first note makes the file, and the twenty-fifth drops none", async () => {
  const project = scratchProject();
  expect(await project.call("project_memory_read")).toContain("no project memory");
  for (let index = 0; index < 25; index++)
    await project.call("project_memory_add_note", { category: "c", content: `${index}` });
  expect(project.json(FILE)).toMatchObject({ version: "1.0.0", lastScanned: 1, projectRoot: project.root });
  const notes = await sectionOf(project, "notes");
  expect(notes).toHaveLength(25);
  expect(notes[0]).toEqual({ timestamp: expect.any(Number), source: "manual", category: "c", content: "0" });
  expect(await sectionOf(project, "customNotes")).toEqual(notes);
  expect(await project.call("project_memory_read", { section: "build" })).toContain('"build":null');
});

test("directives are read high first, then newest, and a repeat in another case is ignored", async () => {
  const project = scratchProject();
  project.write(FILE, {
    userDirectives: [
      { directive: "Urgent", priority: "high", timestamp: 1 },
      { directive: "Old", timestamp: 2 },
    ],
  });
  await project.call("project_memory_add_directive", { directive: "New" });
  expect(await project.call("project_memory_add_directive", { directive: "URGENT" })).toContain("Nothing changed");
  const directives = await sectionOf(project, "directives");
  expect(directives.map((each) => each.directive)).toEqual(["Urgent", "New", "Old"]);
  expect(directives[1]).toMatchObject({ context: "", priority: "normal", source: "explicit" });
});

test("a merge is deep, and unites each list by its own identity", () => {
  const stored = {
    techStack: { runtime: "node", languages: [{ name: "Go", version: "1", markers: ["a"] }] },
    customNotes: [{ category: "a", content: "x", timestamp: 1 }],
    hotPaths: [{ other: 1 }],
  };
  const incoming = {
    techStack: { languages: [{ name: "Go", version: "2", markers: ["a", "b"] }, { name: "C" }] },
    customNotes: [
      { category: "a", content: "x", timestamp: 2 },
      { category: "b", content: "x" },
    ],
    hotPaths: [{ other: 2 }],
  };
  expect(mergeMemory(stored, incoming)).toEqual({
    techStack: { runtime: "node", ...incoming.techStack },
    customNotes: incoming.customNotes,
    hotPaths: [{ other: 1 }, { other: 2 }],
  });
});

test("merging the same thing again changes nothing", () => {
  const object = fc.dictionary(fc.constantFrom("a", "languages", "__proto__"), fc.array(fc.jsonValue()));
  fc.assert(
    fc.property(object, object, (stored, incoming) => {
      const once = mergeMemory(stored, incoming);
      expect(JSON.stringify(mergeMemory(once, incoming))).toBe(JSON.stringify(once));
    }),
  );
});

test("unknown keys, huge integers and __proto__ survive rewrites of a file with a BOM and CRLF", async () => {
  const project = scratchProject();
  project.write(FILE, '\ufeff{\r\n"id": 12345678901234567891,\r\n"__proto__": {"a": 1}}\r\n');
  await project.call("project_memory_write", { memory: JSON.parse('{"__proto__": {"b": 2}}'), merge: true });
  await project.call("project_memory_add_note", { category: "c", content: "x" });
  expect(project.read(FILE)).toContain('"id": 12345678901234567891,');
  expect(await project.call("project_memory_read")).toContain('{"id":12345678901234567891,"__proto__":{"a":1,"b":2},');
  expect({}.b).toBeUndefined();
});

test.for(['{"customNotes": [', "[]"])("the damaged file %s is reported and kept", async (text) => {
  const project = scratchProject();
  project.write(FILE, text);
  await expect(project.call("project_memory_read")).rejects.toThrow("damaged");
  await expect(project.call("project_memory_write", { memory: {}, merge: true })).rejects.toThrow("damaged");
  await expect(project.call("project_memory_add_directive", { directive: "x" })).rejects.toThrow("damaged");
  expect(project.kept(await project.call("project_memory_write", { memory: { a: 1 } }))).toBe(text);
  expect(project.json(FILE).a).toBe(1);
});

test("notes are not lost to a value that is no list, and a replacement names what it dropped", async () => {
  const project = scratchProject();
  project.write(FILE, { customNotes: "by hand" });
  await expect(project.call("project_memory_add_note", { category: "c", content: "x" })).rejects.toThrow(
    "must be an array",
  );
  await expect(project.call("project_memory_write", { memory: { customNotes: null }, merge: true })).rejects.toThrow(
    "arrays",
  );
  for (const memory of [null, [], "{}"])
    await expect(project.call("project_memory_write", { memory })).rejects.toThrow("Expected an object");
  expect(await project.call("project_memory_write", { memory: { build: {} } })).toContain("dropped: customNotes.");
});

test.for([
  ["project_memory_add_note", { category: "c", content: "ours" }],
  ["project_memory_add_directive", { directive: "ours" }],
  ["project_memory_write", { memory: { build: "ours" }, merge: true }],
])("%s outlasts a writer that ignores the lock and saves an older copy", async ([tool, args]) => {
  const project = scratchProject();
  const writing = project.call(tool, args);
  while (!project.has(FILE)) await setImmediate();
  project.save(FILE, { theirs: true });
  await writing;
  expect(project.json(FILE).theirs).toBe(true);
  expect(project.read(FILE).match(/"ours"/g)).toHaveLength(1);
});

test("of two merges of one key, the later wins", async () => {
  const { call, json } = scratchProject();
  await Promise.all([1, 2].map((build) => call("project_memory_write", { memory: { build }, merge: true })));
  expect(json(FILE).build).toBe(2);
});

test("a merge that is still looking again doesn't undo a later value", async () => {
  const project = scratchProject();
  const merging = project.call("project_memory_write", { memory: { build: "earlier" }, merge: true });
  while (!project.has(FILE)) await setImmediate();
  project.save(FILE, { build: "later" });
  await merging;
  expect(project.json(FILE).build).toBe("later");
});
