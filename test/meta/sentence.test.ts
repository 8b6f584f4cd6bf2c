import fc from "fast-check";
import { expect, it } from "vitest";
import { firstSentence } from "../../src/meta/sentence.ts";

it.each([
  ["Reads a file. Fails on folders.", "Reads a file."],
  ["Is it up? Ask.", "Is it up?"],
  ["A zone, e.g. UTC. Optional.", "A zone, e.g. UTC."],
  ["Cats, dogs, etc. are fine. More.", "Cats, dogs, etc. are fine."],
  ["Cats, dogs, etc. More.", "Cats, dogs, etc."],
  ["Needs v1.2 or https://a.example/b.c?d. More.", "Needs v1.2 or https://a.example/b.c?d."],
  ["Steps: 1. open it, 2. read it. More.", "Steps: 1. open it, 2. read it."],
  ["At most 50. More.", "At most 50."],
  ["A name (short. Unique) for it. More.", "A name (short. Unique) for it."],
  ["Use `a. b` here. More.", "Use `a. b` here."],
  ["Use ? or . as a wildcard. More.", "Use ? or . as a wildcard."],
  ["Optional. Read-only. The height. In pixels.", "Optional. Read-only. The height."],
  ["读取文件。不支持目录。", "读取文件。"],
  ["\n    Reads a file from the\r\n    Acme store. More.", "Reads a file from the Acme store."],
  ["Get a user\nErrors:\n400: bad", "Get a user"],
  ["Get a user\n\nby id", "Get a user"],
  ["## Purpose\n1. Finds a page.\n2. Reads it.", "Finds a page."],
  ["<usecase>\nFinds a page.\n</usecase>", "Finds a page."],
  ["<owner>/<repo> to read. More.", "<owner>/<repo> to read."],
  ["The kind:\n- file\n- link\n\nMore.", "The kind: file; link"],
  ["# Only a heading", "Only a heading"],
  ["", ""],
  ["word ".repeat(50), `${"word ".repeat(28).trim()}…`],
  ["😀".repeat(100), `${"😀".repeat(69)}…`],
])("cuts %j", (text, sentence) => {
  expect(firstSentence(text)).toBe(sentence);
});

it("gives one line of at most 140 characters for any text", () => {
  const piece = fc.oneof(
    fc.constantFrom(".", " ", "\n", "# ", "- ", ":", "(", "`", "e.g."),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(fc.array(piece, { size: "large" }), (pieces) => {
      const sentence = firstSentence(pieces.join(""));
      expect(sentence.length).toBeLessThanOrEqual(140);
      expect(sentence).not.toMatch(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u);
    }),
  );
});
