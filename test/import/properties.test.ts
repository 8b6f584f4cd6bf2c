import { rmSync } from "node:fs";
import fc from "fast-check";
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { editJsonc } from "../../src/config/edit.ts";
import { unlessConfigError } from "../../src/config/error.ts";
import { parseJsonc, plainValue } from "../../src/config/jsonc.ts";
import { loadConfig } from "../../src/config/load.ts";
import { expandUpstream } from "../../src/config/variables.ts";
import { applyPlan } from "../../src/import/apply.ts";
import { documentOf, valueAt } from "../../src/import/files/document.ts";
import { SettingsEditor } from "../../src/import/files/settings.ts";
import { makePlan } from "../../src/import/plan.ts";
import { undo } from "../../src/import/undo.ts";
import { FILES, machine, TOKEN } from "./machine.ts";

const PIECES = [
  "$",
  "${",
  "}",
  "{",
  "~",
  "/",
  "A",
  ":-",
  "secret:",
  '"',
  "'",
  "\\",
  "\n",
  "#",
  "[x]",
  "é",
  " ",
  "=",
  ",",
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));
const server = fc.record({
  command: fc.constantFrom("npx", "uvx"),
  args: fc.tuple(
    text,
    fc.constant("--token"),
    text.map((rest) => TOKEN + rest),
  ),
  env: fc.record({ NOTE: text, API_KEY: text.map((rest) => `${TOKEN}${rest}!`) }),
});
const servers = fc.uniqueArray(fc.tuple(text, server), { minLength: 1, maxLength: 3, selector: ([name]) => name });
const layout = fc.record({
  isToml: fc.boolean(),
  indent: fc.constantFrom("", "  ", "\t"),
  bom: fc.constantFrom("", "\uFEFF"),
  eol: fc.constantFrom("\n", "\r\n"),
  isEdited: fc.boolean(),
});

test("import starts each server as it was, and undo gives the file back with the edits made since", async () => {
  const property = fc.asyncProperty(servers, layout, async (entries, { isToml, indent, bom, eol, isEdited }) => {
    const box = machine();
    const origin = box.origin();
    // Neither of these hosts has variables, so every string is text.
    const [name, section] = isToml ? [FILES.codex, "mcp_servers"] : [FILES["claude-desktop"], "mcpServers"];
    const value = { theme: "dark", [section]: Object.fromEntries(entries) };
    const body = isToml ? `# mine\n${stringify(value)}` : `// mine\n${JSON.stringify(value, null, indent)}`;
    const original = bom + body.replaceAll("\n", eol);
    const file = box.write(name, original);

    const plan = makePlan({ hosts: [], dropsApprovals: false }, origin);
    await applyPlan(plan);
    const started = loadConfig(undefined, origin).servers.map((each) => expandUpstream(each, origin).upstream);
    expect(started).toEqual(entries.map(([, entry]) => entry));
    expect(box.read("facade-home/facade.servers.json") + box.read(name)).not.toContain(TOKEN);
    expect(makePlan({ hosts: [], dropsApprovals: false }, origin).hosts[0]).toMatchObject({ moves: [], stays: [] });

    if (isEdited) box.write(name, box.read(name).replace("dark", "light"));
    expect(await undo(() => true, origin)).toEqual({ notes: [], problems: [] });
    if (!isEdited) expect(box.read(name)).toBe(original);
    expect(valueAt(documentOf(file, box.read(name)), [])).toEqual({ ...value, theme: isEdited ? "light" : "dark" });
    expect(box.read(name)).toContain("mine");
    expect(box.has("facade-home/facade.servers.json")).toBe(false);
    rmSync(box.dir, { recursive: true });
  });
  await fc.assert(property, { numRuns: 100 });
});

test("many edits at once give what they give one at a time, and keep every comment outside what they replace", () => {
  const original =
    '{\n  // top\n  "a": { "x": 1, /* in */ "y": [1, 2, 3] },\n  "l": [\n    "p", // first\n    "q",\n    "r"\n  ],\n  "e": {},\n  "d": 1, "d": 2,\n}\n';
  const key = fc.constantFrom("a", "x", "y", "d", "e", "__proto__", "new");
  const value = fc.constantFrom(undefined, undefined, 7, "s", {}, { x: [] });
  const edit = fc.oneof(
    fc.record({ path: fc.tuple(key), value }),
    fc.record({ path: fc.tuple(fc.constantFrom("a", "e", "new"), key), value }),
    fc.record({ path: fc.constantFrom(["l", -1], ["a", "y", -1]), value: fc.constantFrom("t", { u: 1 }) }),
    fc.record({ path: fc.constantFrom(["l", 0], ["l", 1], ["a", "y", 2]), value: fc.constant(undefined) }),
  );
  const read = (text) => plainValue(parseJsonc(text, "f"));
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 12, size: "max" }), (edits) => {
      const editor = new SettingsEditor(documentOf("f.json", original));
      const valid = [];
      let expected = original;
      for (const each of edits) {
        const next = unlessConfigError(() => editJsonc(expected, [each], "f"));
        if (next === undefined) expect(() => editor.set(each.path, each.value)).toThrow("is not an");
        else editor.set(each.path, each.value);
        if (next !== undefined) valid.push(each);
        expected = next ?? expected;
      }
      for (const text of [editor.text, editJsonc(original, valid, "f")]) {
        expect(JSON.stringify(read(text))).toBe(JSON.stringify(read(expected)));
        for (const comment of ["// top", "// first"]) expect(text).toContain(comment);
      }
    }),
    { seed: 18, numRuns: 1000 },
  );
});
