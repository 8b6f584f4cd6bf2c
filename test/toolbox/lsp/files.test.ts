import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { BUILTIN_LANGUAGES } from "../../../src/config/schema.ts";
import { withEdits } from "../../../src/toolbox/lsp/edit.ts";
import { LANGUAGES } from "../../../src/toolbox/lsp/languages.ts";
import { FileTree } from "../../../src/toolbox/lsp/tree.ts";
import { filesThatMayHold } from "../../../src/toolbox/lsp/word-index.ts";
import { writeAll } from "../../../src/toolbox/write.ts";
import { contextIn } from "../scratch-project.ts";
import { scratch } from "./project.ts";

function watched(files) {
  const folder = scratch(files);
  const tree = new FileTree(folder.dir, true, () => false);
  onTestFinished(() => tree.release());
  const holders = async (word) => {
    await tree.refresh();
    return (await filesThatMayHold(tree, word, contextIn(folder.dir))).map((path) => relative(folder.dir, path));
  };
  return { ...folder, tree, holders };
}

test("the tree has every change made just before a call", async () => {
  const path = fc.array(fc.constantFrom("a", "b", ".c"), { minLength: 1, maxLength: 3 }).map((names) => join(...names));
  const step = fc.tuple(fc.constantFrom("write", "write", "remove", "move"), path, path, fc.constantFrom("red", "tan"));
  const rounds = fc.array(fc.array(step, { maxLength: 5 }), { minLength: 3, maxLength: 8 });
  const holds = fc.asyncProperty(rounds, async (all) => {
    const { dir, write, read, remove, holders } = watched({});
    for (const steps of all) {
      for (const [action, from, to, word] of steps) {
        try {
          if (action === "write") write(from, word);
          else if (action === "remove") remove(from);
          else renameSync(join(dir, from), join(dir, to));
        } catch {
          // A step can be impossible, such as a write below a file.
        }
      }
      const files = readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile());
      expect(await holders("red")).toEqual(files.filter((name) => read(name) === "red").sort());
    }
  });
  await fc.assert(holds, { seed: 1, numRuns: 150 });
});

test("it follows links, ignore rules and a flood of changes", async () => {
  const outside = scratch({ "target.txt": "old" });
  const { dir, write, holders } = watched({ "made/a.txt": "red", "image.bin": "red\0", ".gitignore": "made\n" });
  symlinkSync(join(outside.dir, "target.txt"), join(dir, "link.txt"));
  mkdirSync(join(dir, "many"));
  expect(await holders("red")).toEqual([]);
  outside.write("target.txt", "red one");
  write(".gitignore", "");
  expect(await holders("red")).toEqual(["link.txt", join("made", "a.txt")]);
  // More events than the kernel keeps, so the last is lost.
  for (let index = 0; index < 17_000; index++) write(`many/${index % 2}`, "");
  write("last.txt", "blue");
  expect(await holders("blue")).toEqual(["last.txt"]);
});

test("edits land where their positions say, whatever the line ends", () => {
  const lines = fc.array(fc.stringMatching(/^[a-zé한 ]{0,6}$/), { minLength: 2, maxLength: 6 });
  const holds = fc.property(
    lines,
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\ufeff"),
    fc.nat(8),
    (all, eol, bom, character) => {
      const edits = all.map((_, line) => ({
        range: { start: { line, character }, end: { line, character: character + 1 } },
        newText: "<\n>",
      }));
      const expected = all.map((line) => `${line.slice(0, character)}<${eol}>${line.slice(character + 1)}`);
      expect(withEdits(Buffer.from(bom + all.join(eol)), edits.toReversed(), "f").toString()).toBe(
        bom + expected.join(eol),
      );
    },
  );
  fc.assert(holds, { seed: 1 });
  expect(() => withEdits(Buffer.from([0xe9]), [], "f")).toThrow("not UTF-8");
});

test("a write that fails half way is undone", () => {
  const { dir, read } = scratch({ a: "old", blocked: "" });
  const edit = (name, before) => ({
    path: join(dir, name),
    before: before && Buffer.from(before),
    after: Buffer.from("new"),
  });
  expect(() => writeAll([edit("a", "old"), edit("b"), edit("blocked/c")], String)).toThrow("Nothing is changed");
  expect([read("a"), existsSync(join(dir, "b"))]).toEqual(["old", false]);
  rmSync(dir, { recursive: true });
});

test("the config knows the toolbox's languages", () => {
  expect(LANGUAGES.map(({ id }) => id)).toEqual(BUILTIN_LANGUAGES);
});
