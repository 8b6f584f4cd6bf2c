import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { AuditLog } from "../../src/serve/http/audit.ts";
import { sandbox } from "../support/sandbox.ts";

const disk = vi.hoisted(() => ({ free: Number.POSITIVE_INFINITY }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  const writeSync = (descriptor, bytes, from) => {
    if (disk.free === 0) throw new Error("ENOSPC");
    const written = fs.writeSync(descriptor, bytes, from, Math.min(disk.free, bytes.length - from));
    disk.free -= written;
    return written;
  };
  return { ...fs, writeSync };
});

test("a disk that fills up in the middle of a write neither repeats a line nor loses one", () => {
  const file = join(sandbox().dir, "audit.jsonl");
  const warnings = [];
  const audit = new AuditLog(
    () => file,
    (message) => warnings.push(message),
  );
  const record = (tool) => audit.record("ana", undefined, { tool, ms: 1 });
  for (const tool of ["first", "second", "third"]) record(tool);
  for (const free of [0, 120, 0, 10, 1000]) {
    disk.free = free;
    audit.flush();
  }
  const whole = readFileSync(file, "utf8").match(/^\{.*\}$/gm);
  expect(whole.map((line) => JSON.parse(line).tool)).toEqual(["first", "second", "third"]);

  disk.free = 0;
  record("last");
  audit.close();
  expect(warnings.at(-1)).toMatch(/not in the audit log: .*"tool":"last"/);
});
