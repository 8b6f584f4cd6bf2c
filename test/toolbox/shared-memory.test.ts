import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { sharedMemoryTools } from "../../src/toolbox/shared-memory/tools.ts";
import { definitionOf } from "../../src/tools/run.ts";
import { scratchProject } from "./scratch-project.ts";

afterEach(() => vi.useRealTimers().unstubAllEnvs());

const at = { namespace: "n", key: "k" };
const FILE = "state/shared-memory/n/k.json";

test("any JSON value reads back the same", async () => {
  const { call } = scratchProject();
  await fc.assert(
    fc.asyncProperty(fc.jsonValue(), async (value) => {
      await call("shared_memory_write", { ...at, value });
      expect(JSON.stringify(JSON.parse(await call("shared_memory_read", at)).value)).toBe(JSON.stringify(value));
    }),
    { examples: [[null], [JSON.parse('{"__proto__":1}')]] },
  );
});

test.each([{ key: "K" }, { namespace: "N" }])(
  "%j is not taken for its lower case, whose file it has",
  async (other) => {
    const { call, write, json } = scratchProject();
    write(FILE, { ...at, ...other, value: 1 });
    for (const [action, args] of Object.entries({ read: at, write: { ...at, value: 2 }, delete: at }))
      await expect(call(`shared_memory_${action}`, args)).rejects.toThrow("this file system cannot tell");
    expect(json(FILE).value).toBe(1);
  },
);

test("overwriting keeps createdAt, and resets or drops the time to live", async () => {
  const { call, json } = scratchProject();
  vi.setSystemTime("2030-01-01T00:00:00Z");
  await call("shared_memory_write", { ...at, value: 1, ttl: 60 });
  vi.setSystemTime("2030-01-01T00:00:30Z");
  expect(await call("shared_memory_write", { ...at, value: 2, ttl: 60 })).toContain("expires 2030-01-01T00:01:30.000Z");
  await call("shared_memory_write", { ...at, value: 3 });
  expect(json(FILE)).toEqual({
    ...at,
    value: 3,
    createdAt: "2030-01-01T00:00:00.000Z",
    updatedAt: "2030-01-01T00:00:30.000Z",
  });
});

test("expired entries are unlisted, and removed by a read or a cleanup", async () => {
  const { call, list } = scratchProject();
  for (const [namespace, key, ttl] of [
    ["n", "k", 1],
    ["n", "gone", 1],
    ["n", "b"],
    ["n", "a", 600],
    ["m", "gone", 1],
  ]) {
    await call("shared_memory_write", { namespace, key, ttl, value: 1 });
  }
  vi.setSystemTime(Date.now() + 1000);
  expect((await call("shared_memory_list", { namespace: "n" })).match(/^\w+(?= \()/gm)).toEqual(["a", "b"]);
  expect(await call("shared_memory_list")).toMatch(/:\nm\nn$/);
  expect(await call("shared_memory_read", at)).toContain("Not found");
  expect(await call("shared_memory_cleanup", { namespace: "m" })).toMatch(/: 1\nm: 1$/);
  expect(await call("shared_memory_cleanup")).toMatch(/: 1\nn: 1$/);
  expect(await call("shared_memory_delete", { ...at, key: "a" })).toContain("Deleted");
  expect(await call("shared_memory_delete", { ...at, key: "a" })).toContain("Not found");
  expect(list("state/shared-memory/n")).toEqual(["a.json.previous", "b.json"]);
});

test.for(["shared_memory_write", "shared_memory_delete"])(
  "a damaged entry is reported, and kept by %s",
  async (tool) => {
    const { call, write, kept } = scratchProject();
    write(FILE, '{"value": [1,');
    await expect(call("shared_memory_read", at)).rejects.toThrow("damaged");
    expect(await call("shared_memory_list", { namespace: "n" })).toContain("damaged");
    expect(await call("shared_memory_cleanup")).toContain("damaged");
    expect(kept(await call(tool, tool.endsWith("write") ? { ...at, value: 1 } : at))).toBe('{"value": [1,');
  },
);

test("the gate is read on every call", async () => {
  const { call, box } = scratchProject();
  vi.stubEnv("CLAUDE_CONFIG_DIR", box.dir);
  box.write(".omc-config.json", { agents: { sharedMemory: { enabled: false } } });
  await expect(call("shared_memory_list")).rejects.toThrow("switched off");
  await expect(call("shared_memory_write", { ...at, value: 1 })).rejects.toThrow("switched off");
  box.write(".omc-config.json", { agents: null });
  expect(await call("shared_memory_list")).toContain("none");
  box.write(".omc-config.json", "{");
  expect(await call("shared_memory_list")).toContain("Settings were ignored");
});

test.for([
  ["key", "../k"],
  ["key", "a..b"],
  ["key", "k".repeat(129)],
  ["namespace", ".hidden"],
  ["ttl", 99_999_999],
  ["value", undefined],
  ["value", JSON.parse("[".repeat(65) + "]".repeat(65))],
])("a bad %s is refused", async ([name, value]) => {
  const { call, has } = scratchProject();
  await expect(call("shared_memory_write", { ...at, value: 1, [name]: value })).rejects.toThrow(`at ${name}`);
  expect(has("")).toBe(false);
});

test("the schema shows the limits, and a required value of any type", () => {
  const { inputSchema } = definitionOf(sharedMemoryTools[0]);
  expect(inputSchema.required).toEqual(["key", "namespace", "value"]);
  expect(inputSchema.properties).toMatchObject({ ttl: { maximum: 604_800 }, key: { maxLength: 128 } });
  expect(inputSchema.properties.value.type).toBeUndefined();
});
