import { spawnSync } from "node:child_process";
import fs, { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { replaceFile } from "../../src/disk/replace.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

test("a link stays one, a file keeps its permissions, and a new one is private", () => {
  const box = sandbox();
  const [file, link, fresh] = [box.write("real/file", "old"), join(box.dir, "link"), join(box.dir, "new/file")];
  chmodSync(file, 0o754);
  symlinkSync(file, link);
  replaceFile(link, "new");
  replaceFile(fresh, "new");
  expect([lstatSync(link).isSymbolicLink(), readFileSync(file, "utf8")]).toEqual([true, "new"]);
  expect([file, fresh].map((each) => statSync(each).mode & 0o777)).toEqual([0o754, 0o600]);
});

test("a write that the disk cuts short leaves the old file, and nothing beside it", () => {
  const box = sandbox();
  const file = box.write("data/file", "old");
  const source = JSON.stringify(join(ROOT, "src/disk/replace.ts"));
  const program = box.write(
    "write.mjs",
    `import { replaceFile } from ${source}; replaceFile(process.argv[2], "x".repeat(1e7));`,
  );
  const command = `trap '' XFSZ; ulimit -f 2000; exec "$@"`;
  const { stderr } = spawnSync("sh", ["-c", command, "sh", process.execPath, "--import", "tsx", program, file], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect(stderr).toContain("EFBIG");
  expect([readFileSync(file, "utf8"), readdirSync(join(box.dir, "data"))]).toEqual(["old", ["file"]]);
});

test.skipIf(process.platform === "win32")(
  "the file is synced before it has its name, and its new folders after",
  () => {
    const box = sandbox();
    const file = join(box.dir, "a/b/file");
    const synced = [];
    const spy = vi
      .spyOn(fs, "fsyncSync")
      .mockImplementation((fd) => void synced.push([fs.fstatSync(fd).ino, fs.existsSync(file)]));
    syncBuiltinESMExports();
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
    replaceFile(file, "new");
    const paths = ["a/b/file", "a/b", "a", "."].map((path) => join(box.dir, path));
    expect(synced).toEqual(paths.map((path) => [statSync(path).ino, path !== file]));
  },
);
