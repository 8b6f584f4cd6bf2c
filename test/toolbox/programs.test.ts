import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../src/toolbox/programs.ts";

describe.skipIf(process.platform === "win32")("findProgram", () => {
  it("prefers the nearest project's copy to an ancestor's, and that to the one on PATH", async () => {
    const root = mkdtempSync(join(tmpdir(), "a:b "));
    const onPath = mkdtempSync(join(tmpdir(), "path"));
    const install = (file: string, mode = 0o755) => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "", { mode });
      return file;
    };
    // A relative folder on PATH starts at the origin's folder.
    const origin = { cwd: dirname(onPath), env: { PATH: basename(onPath) } };
    const find = () => findProgram("checker", join(root, "app/src"), origin);

    expect(await find()).toBeUndefined();
    for (const file of [
      join(onPath, "checker"),
      join(root, "node_modules/.bin/checker"),
      join(root, "app/.venv/bin/checker"),
    ]) {
      install(file);
      expect(await find()).toBe(file);
    }
    install(join(root, "app/src/node_modules/.bin/checker"), 0o644);
    expect(await find()).toBe(join(root, "app/.venv/bin/checker"));
  });
});
