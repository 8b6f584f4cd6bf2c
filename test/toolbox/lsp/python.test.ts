import { expect, test } from "vitest";
import { project } from "./project.ts";

const FILES = {
  "pyproject.toml": "",
  "maths.py": "def add(a: int, b: int) -> int:\n    return a + b\n",
  "main.py": "from maths import add\ntotal: int = add(1, 2)\n",
  "pkg/marked.py": "\ufefffrom maths import add\r\nadd(3, 4)\r\n",
};
const USE = { file: "main.py", line: 2, character: 13 };

test("an installed pyright is used, and its first answer covers files that were never opened", async () => {
  const { ask, places, apply, read } = await project(FILES);
  expect(await places("find_references", USE)).toEqual([
    "main.py:1:18",
    "main.py:2:13",
    "maths.py:1:4",
    "pkg/marked.py:1:18",
    "pkg/marked.py:2:0",
  ]);
  expect(await places("goto_definition", USE)).toEqual(["maths.py:1:4"]);
  await apply("rename", { ...USE, newName: "add_up" });
  expect(read("pkg/marked.py")).toBe("\ufefffrom maths import add_up\r\nadd_up(3, 4)\r\n");
  expect(await ask("workspace_symbols", { query: "add", file: "main.py" })).toContain("Function: add_up maths.py:1:5");
  expect(await ask("servers")).toMatch(/Installed:.*Python: \S*pyright-langserver.*Running:\n {2}pyright-langserver/s);
});

test("answers follow the disk, opened or not, as files change, come and go", async () => {
  const { ask, write, remove } = await project(FILES);
  const check = () => ask("diagnostics", { file: "main.py" });
  expect(await check()).toMatch(/^No diagnostics in main.py, checked by pyright/);

  write("maths.py", "def add(a: int, b: int) -> str:\n    return str(a + b)\n");
  expect(await check()).toContain("2:14-2:23 error [Pyright reportAssignmentType]");
  write("main.py", FILES["main.py"].replace("int", "str"));
  expect(await check()).toMatch(/^No diagnostics/);

  remove("maths.py");
  expect(await check()).toContain('Import "maths" could not be resolved');
  write("maths/__init__.py", FILES["maths.py"]);
  expect(await check()).toContain("reportAssignmentType");

  write("deep/er/new.py", "from maths import add\nadd(5, 6)\n");
  expect(await ask("find_references", USE)).toContain("deep/er/new.py\n  1:19");
  remove("deep");
  expect(await ask("find_references", USE)).not.toContain("new.py");
});

test("the rename of a method names the installed packages that may call it by name", async () => {
  const packages = ".venv/lib/python3.11/site-packages";
  const { data } = await project({
    "pyproject.toml": 'dependencies = ["the-signer>=1"]',
    "codec.py": "class Codec:\n    def decode(self): ...\n\ndef parse(): ...\n",
    ".venv/pyvenv.cfg": "",
    [`${packages}/another.py`]: "x.decode()\nx.parse()\n",
    [`${packages}/the_signer/core.py`]: "def check(codec):\n    codec.decode()\n",
    [`${packages}/unrelated/core.py`]: "decode(x.decoder)\n",
  });
  const { notes } = await data("rename", { symbol: "Codec.decode", newName: "read" });
  expect(notes.join()).toMatch(/2 installed packages.*: the_signer \(\S+core.py:2\), another \(\S+another.py:1\)\.$/);
  expect(await data("rename", { symbol: "parse", newName: "read" })).not.toHaveProperty("notes");
});

test("an edit by symbol damages neither strings, nor a setter, nor a block, nor the file's own comments", async () => {
  const property = "class P:\n    @property\n    def v(self): ...\n    @v.setter\n    def v(self, x): ...\n";
  const { ask, fails, read } = await project({
    "pyproject.toml": "",
    "a.py": "class A:\r\n\t@staticmethod\r\n\tdef only(): ...\r\nx = 1\r\n",
    "b.py": "# -*- coding: utf-8 -*-\n# About it.\ndef first(): ...\n",
    "p.py": property,
  });
  const text = 'def only(self):\n\t"""One.\n\tTwo."""\n\treturn """a\nb"""';
  expect(await ask("edit_symbol", { symbol: "only", action: "replace", text })).toContain("had @staticmethod");
  expect(read("a.py")).toContain('\t\t"""One.\r\n\t\tTwo."""\r\n\t\treturn """a\r\nb"""\r\n');
  await ask("edit_symbol", { symbol: "only", action: "delete" });
  expect(read("a.py")).toBe("class A:\r\n\tpass\r\nx = 1\r\n");
  await ask("edit_symbol", { symbol: "first", action: "delete" });
  expect(read("b.py")).toBe("# -*- coding: utf-8 -*-\n");

  const setter = { symbol: "P.v", action: "replace", text: "@v.setter\ndef v(self, y): ..." };
  expect(await fails("edit_symbol", setter)).toContain("also defined on line 3. Give line 5");
  await ask("edit_symbol", { ...setter, line: 5 });
  expect(read("p.py")).toBe(property.replace("self, x", "self, y"));
});
