import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { applyPlans } from "../../src/toolbox/ast/apply.ts";
import { astTools } from "../../src/toolbox/ast/tools.ts";
import { runTool } from "../../src/tools/run.ts";
import { startHost, textOf } from "../support/host.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { contextIn } from "./scratch-project.ts";

const WINDOWS = process.platform === "win32";

function project(files, signal = new AbortController().signal) {
  const box = sandbox();
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const context = contextIn(box.dir, { signal });
  const call = async (tool, args) => {
    const result = await runTool(tool, { language: "javascript", ...args }, context);
    return `${result.isError ? "FAILED " : ""}${textOf(result).replaceAll("\\", "/")}`;
  };
  return {
    ...box,
    search: (pattern, args) => call(astTools[0], { pattern, ...args }),
    replace: (pattern, replacement, args) => call(astTools[1], { pattern, replacement, dryRun: false, ...args }),
    read: (name) => readFileSync(join(box.dir, name), "utf8"),
  };
}

function writeLatin1(box, name) {
  const bytes = Buffer.from('f("é");', "latin1");
  writeFileSync(join(box.dir, name), bytes);
  return bytes;
}

// Each has the language, an extension, a source, a pattern, a replacement, and the part that it changes.
const SAMPLES = [
  ["javascript", "jsx", "const a = <b>{f(1)}</b>;", "f($A)", "g($A)", "f(1)", "g(1)"],
  ["javascript", "js", "class A { m(x) { y; } }", "m($A) { $$$B }", "n($A) { $$$B }", "m(x)", "n(x)"],
  ["typescript", "ts", "const a: number = f(1);", "f($A)", "g($A)", "f(1)", "g(1)"],
  ["tsx", "tsx", "const a = <b c={1} />;", "<b c={$A} />", "<i c={$A} />", "<b", "<i"],
  ["python", "py", "def m():\n    f(1, 2)\n", "f($$$A)", "g($$$A)", "f(1", "g(1"],
  ["ruby", "rb", "def m\n  f(1)\nend\n", "f($A)", "g($A)", "f(1)", "g(1)"],
  [
    "go",
    "go",
    "package p\nfunc m() { fmt.Println(1) }\n",
    "fmt.Println($A)",
    "log.Print($A)",
    "fmt.Println",
    "log.Print",
  ],
  ["go", "go", "package p\nfunc m() { f(1, 2) }\n", "f($$$A)", "g($$$A)", "f(1", "g(1"],
  ["go", "go", "package p\nfunc m() { f(1) }\n", "func m() { $$$B }", "func n() { $$$B }", "m()", "n()"],
  ["go", "go", "package p\nfunc m() int { return -1 }\n", "return -$A", "return $A", "-1", "1"],
  [
    "java",
    "java",
    "class A { void m(int a) { f(); } }",
    "void m($$$P) { $$$B }",
    "int m($$$P) { $$$B }",
    "void",
    "int",
  ],
  ["rust", "rs", "fn m() { let a = b.unwrap(); }", "$A.unwrap()", "$A?", ".unwrap()", "?"],
  ["java", "java", "class A { void m() { int a = b.f(1); } }", "$B.f($A)", "$B.g($A)", "f(1)", "g(1)"],
  ["kotlin", "kt", "fun m() {\n  f(1)\n}\n", "f($A)", "g($A)", "f(1)", "g(1)"],
  ["swift", "swift", "func m() {\n  f(1)\n}\n", "f($A)", "g($A)", "f(1)", "g(1)"],
  ["c", "c", "int m() { return 2 + f(1); }", "f($A)", "g($A)", "f(1)", "g(1)"],
  ["c", "c", 'void m() { printf("%d", 1); }', "printf($$$A)", "say($$$A)", "printf", "say"],
  ["c", "h", "int m() { return 2; }", "return $A;", "return -$A;", "2", "-2"],
  ["cpp", "cpp", "int m() { return std::f(1); }", "std::f($A)", "g($A)", "std::f", "g"],
  ["csharp", "cs", "class A { void M() { var a = B.F(1); } }", "B.F($A)", "B.G($A)", "F(1)", "G(1)"],
  ["csharp", "cs", "class A { void M() { F(1); } }", "F($A);", "G($A);", "F(1)", "G(1)"],
  [
    "csharp",
    "cs",
    "class A { public void M() { F(1); } }",
    "public void $M() { $$$B }",
    "void $M() { $$$B }",
    "public ",
    "",
  ],
  ["html", "html", "<p><b>x</b></p>", "<b>$$$A</b>", "<i>$$$A</i>", "<b>x</b>", "<i>x</i>"],
  ["css", "css", "a { color: red; top: 0 }", "color: $A", "fill: $A", "color", "fill"],
  ["json", "json", '{"b": {"a": [1, -2]}, "c": 3}', '"a": $A', '"z": $A', '"a"', '"z"'],
  ["json", "json", '{"a": 1, "b": null}', '{"a": $A, "b": $B}', '{"z": $A, "b": $B}', '"a"', '"z"'],
  ["json", "json", '[{"a": true}]', '{"a": $A}', "$A", '{"a": true}', "true"],
  ["yaml", "yml", "b:\n  a: 1\n  c: 2\n", "a: $A", "z: $A", "a:", "z:"],
];

describe("every language", () => {
  it.each(SAMPLES)("%s, .%s: %j with %s", async (language, extension, source, pattern, replacement, from, to) => {
    const file = `a.${extension}`;
    const box = project({ [file]: source });
    const found = await box.search(pattern, { language });
    expect(found).toMatch(/^1 match in 1 file; 1 file searched/);
    expect(found).not.toContain("not complete");
    const garbage = { html: "<<", yaml: "a: [{" }[language] ?? `${replacement} ]{("`;
    expect(await box.replace(pattern, garbage, { language })).toMatch(/^FAILED .*no longer parse/);
    expect(await box.replace(pattern, replacement, { language })).toMatch(/^Replaced 1 match/);
    expect(box.read(file)).toBe(source.replace(from, to));
  });
});

describe("ast_grep_search", () => {
  it("shows matches in order, with marked and numbered lines", async () => {
    const box = project({ "b.js": "\uFEFFf(3);\r\n", "a.js": "one;\ntwo;\nf(1,\n  2);\nfive;\nsix;\n" });
    const [, ...blocks] = (await box.search("f($$$A)", { context: 1 })).split("\n\n");
    expect(blocks).toEqual(["a.js:3\n  2: two;\n> 3: f(1,\n> 4:   2);\n  5: five;", "b.js:1\n> 1: f(3);"]);
  });

  it("searches past 1,000 files, gives the true total, and says that the list is cut", async () => {
    const name = (n) => `${"long-folder-name/".repeat(6)}${1000 + n}.js`;
    const box = project(Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [name(n), `f(${n});`])));
    const all = await box.search("f($A)");
    expect(all).toMatch(/^1200 matches in 1200 files; 1200 files searched. Showing the first 20\./);
    expect(all.match(/\d+(?=\.js:)/g)).toEqual(Array.from({ length: 20 }, (_, n) => `${1000 + n}`));
    expect(await box.search("f(1199)")).toContain("2199.js:1");
  });

  it("names each file that it cannot search, and the rules for the rest", async () => {
    const box = project({
      ".git/HEAD": "",
      ".gitignore": "generated\n",
      "generated/a.js": "f(1)",
      "node_modules/a.js": "f(1)",
      ".hidden/a.js": "// ast-grep-ignore\nf(1)",
      "empty.js": "",
      "huge.js": `f(1);${"\n// a long enough line".repeat(200_000)}`,
      "bundle.js": "f(1);".repeat(20_000),
      "image.js": `x = "${"A".repeat(200_000)}"; f(1)`,
    });
    writeLatin1(box, "old.js");
    const text = await box.search("f($A)");
    expect(text).toMatch(/^2 matches in 2 files; 3 files searched.\n.*ignored by Git: generated, node_modules\./);
    expect(text).toContain(
      "Not searched (3):\n- bundle.js: minified; format it first\n- huge.js: too large\n- old.js: not UTF-8",
    );
    expect(text).toMatch(/> 1: …A+"; f\(1\)$/);
    expect(text.length).toBeLessThan(1000);
    for (const path of ["generated", "node_modules"]) expect(await box.search("f($A)", { path })).toMatch(/^1 match/);
  });

  it("follows Git's ignore rules from above and within the folder", async () => {
    const sources = ["a.js", "b.gen.js", "keep.gen.js", "own.js", "deep/out/c.js", "inner/d.gen.js"];
    const box = project({
      ".git/info/exclude": "own.js\r\n",
      ".gitignore": "*.gen.js\n/src/deep/out/\n",
      "src/.gitignore": "!keep.gen.js\n",
      "src/inner/.git": "gitdir: elsewhere",
      ...Object.fromEntries(sources.map((name) => [`src/${name}`, "f(1)"])),
    });
    const text = await box.search("f($A)", { path: "src" });
    expect(text.match(/^src.*(?=:1$)/gm)).toEqual(["src/a.js", "src/keep.gen.js"]);
    expect(text).toContain("unless path names them: src/inner.");
  });

  it("counts as searched the files that lack the pattern's words", async () => {
    const box = project({ "a.js": "console\n  .log(1)", "b.js": "other(1)" });
    expect(await box.search("console.log($VALUE)")).toMatch(/^1 match in 1 file; 2 files searched/);
  });

  it("fails where there is nothing to search", async () => {
    const box = project({ "a.py": "f(1)" });
    expect(await box.search("f($A)")).toMatch(/^FAILED No javascript file/);
    expect(await box.search("f($A)", { path: "gone" })).toMatch(/^FAILED .*gone does not exist/);
  });

  it("takes patterns and paths as text, and a named file whatever its extension", async () => {
    const box = project({ "--update-all.js": "x = -y;", "-r [a].txt": "x = --y;", "-": "f(1)" });
    expect(await box.search("-$A")).toContain("--update-all.js:1");
    expect(await box.search("f($A)", { path: "-" })).toContain("> 1: f(1)");
    expect(await box.search("--$A", { path: "-r [a].txt" })).toContain("-r [a].txt:1");
  });

  it("pays no heed to a project's sgconfig.yml", async () => {
    const config = {
      ruleDirs: ["missing"],
      languageGlobs: { python: ["*.js"] },
      customLanguages: { own: { libraryPath: "missing.so", extensions: ["js"] } },
    };
    for (const content of [config, "not: [yaml"]) {
      expect(await project({ "sgconfig.yml": content, "a.js": "f(1)" }).search("f($A)")).toMatch(/^1 match/);
    }
  });

  it("warns of a pattern that is not whole", async () => {
    expect(await project({ "a.js": "f(1)" }).search("f(")).toMatch(/^No matches.*\nThe pattern is not complete/);
  });

  it("stops when it is cancelled", async () => {
    const box = project({ "a.js": "f(1)" }, AbortSignal.abort());
    expect(await box.replace("f($A)", "g($A)")).toMatch(/^FAILED .*abort/);
    expect(box.read("a.js")).toBe("f(1)");
  });
});

describe("ast_grep_replace", () => {
  it.each([
    ["several nodes", "console.log(1, 2); console.log();", "console.log($$$ARGS)", "log($$$ARGS)", "log(1, 2); log();"],
    ["nested matches", "f(f(1));", "f($A)", "longer($A)", "longer(longer(1));"],
    ["chained matches", "a.f().f();", "$A.f()", "g($A)", "g(g(a));"],
    ["a name that starts another", "g(1, 2)", "g($A, $AB)", "h($AB, $A)", "h(2, 1)"],
    ["plain dollars", "f('$B $&')", "f($A)", "$('$&', \\$X, $el, $A)", "$('$&', $X, $el, '$B $&')"],
    ["wide characters", "'한😀'; f('😀');", "f($A)", "한($A)", "'한😀'; 한('😀');"],
    ["a BOM and CRLF", "\uFEFFf(1);\r\n  f(2);\r\n", "f($A)", "g(\n$A)", "\uFEFFg(\r\n1);\r\n  g(\r\n  2);\r\n"],
    ["a semicolon", "var a = 1;\n[b] = c;", "var $A = $B", "let $A = $B", "let a = 1;\n[b] = c;"],
    ["an empty list", "f(); f(1,);", "f($$$A)", "g($$$A, 0)", "g(0); g(1, 0);"],
    ["an empty list at the end", "f();", "f($$$A)", "g(0, $$$A)", "g(0);"],
    ["wildcards", "f(1, 2, 3, 4);", "f($_, $_, $$$)", "g()", "g();"],
    ["a string of several lines", "  f(`a\n  b`)", "f($A)", "g(\n  $A)", "  g(\n    `a\n  b`)"],
    ["a comment at the end of a list", "f(a // why\n); b();", "f($$$A)", "v = $$$A", "v = a // why\n; b();"],
    ["such a comment and CRLF", "f(a // why\r\n);", "f($$$A)", "g($$$A)", "g(a // why\r\n);"],
    [
      "a comment at the end of a block",
      "  if (a) {\n    b; // why\n  }",
      "if (a) { $$$B }",
      "while (a) { $$$B }",
      "  while (a) { b; // why\n  }",
    ],
    ["a comment before a new line", "f(a // why\n);", "f($$$A)", "g(\n  $$$A\n)", "g(\n  a // why\n);"],
    ["a deletion that leaves a body", "if (a) f(1);\nb();", "f($A)", "", "if (a) ;\nb();"],
    ["a deletion after a call", "a() // if (a)\nf(1)\nb()", "f($A)", "", "a() // if (a)\n\nb()"],
    ["a comment that hides nothing", "f(1) // old\nb()", "f($A)", "g($A) // new", "g(1) // new // old\nb()"],
    ["slashes in a string", "f(1); b();", "f($A)", "g('http://a')", "g('http://a'); b();"],
    ["a deletion", "a;f(1);b;", "f($A);", "", "a;b;"],
    ["a file that was already broken", "f(1);\nlet = = ;", "f($A)", "g($A)", "g(1);\nlet = = ;"],
  ])("is right with %s", async (_, source, pattern, replacement, expected) => {
    const box = project({ "a.js": source });
    expect(await box.replace(pattern, replacement)).toMatch(/^Replaced/);
    expect(box.read("a.js")).toBe(expected);
  });

  it("moves a Python block to its new depth, but not the inside of its strings", async () => {
    const box = project({ "a.py": 'def m():\n    if a:\n        b = """x\n        y"""\n        c()\n    d()\n' });
    await box.replace("if $A:\n    $$$B", "with lock:\n    if $A:\n        $$$B", { language: "python" });
    expect(box.read("a.py")).toBe(
      'def m():\n    with lock:\n        if a:\n            b = """x\n        y"""\n            c()\n    d()\n',
    );
  });

  it("previews by default, and says when the preview is cut", async () => {
    const source = "f(1);\n".repeat(60);
    const box = project({ "a.js": source });
    const text = await box.replace("f($A)", "g($A)", { dryRun: undefined });
    expect(text).toMatch(
      /^Would replace 60 matches in 1 file.*a.js:1\n- f\(1\);\n\+ g\(1\);.*50 of 60 changes.*offset 50.$/s,
    );
    expect(box.read("a.js")).toBe(source);
  });

  it.each(["g($B)", "g($$$REST)", "g($_)", "g($$$)"])("refuses %s, which has no value", async (replacement) => {
    expect(await project({ "a.js": "f(1)" }).replace("f($A)", replacement)).toMatch(/^FAILED .*does not capture/);
  });

  it.each([
    ["a stray comma", "f();", "f()", "g(, 0)"],
    ["a missing bracket", "function m() { f(); }", "f()", "g(1"],
    ["a second missing bracket", "function m() { h(1; }\nfunction n() { f(); }", "f()", "g(1"],
    ["a fault under an ignore comment", "// ast-grep-ignore\nf();", "f()", "g(= =)"],
  ])("writes no file if one would get %s", async (_, source, pattern, replacement) => {
    const box = project({ "a.js": "f(1);", "b.js": source });
    expect(await box.replace(pattern, replacement)).toMatch(/^FAILED .*no longer parse \(1\):\n- b.js/);
    expect([box.read("a.js"), box.read("b.js")]).toEqual(["f(1);", source]);
  });

  it("leaves, and names, a match that would lose a word", async () => {
    const box = project({ "a.js": "async function a() {}\nfunction b() {}" });
    const text = await box.replace("function $F() {}", "function $F(x) {}");
    expect(text).toContain('a.js:1: it would lose "async"');
    expect(box.read("a.js")).toBe("async function a() {}\nfunction b(x) {}");
  });

  it.each([
    ["if (a(')')) f(1);\nb();", "f($A);", "", 'body of its "if"'],
    ["for (;;) // why\n  f(1)\nb()", "f($A)", "", 'body of its "for"'],
    ["if (a) b(); else f(1);\nb();", "f($A);", "", 'body of its "else"'],
    ["f(1); b();", "f($A)", "g($A) // why", "hide the rest of the line"],
  ])("leaves %j, where %s to %j would change the code after it", async (source, pattern, replacement, reason) => {
    const box = project({ "a.js": source });
    expect(await box.replace(pattern, replacement)).toContain(reason);
    expect(box.read("a.js")).toBe(source);
  });

  it("leaves a match that would lose a comment", async () => {
    const box = project({ "a.js": "f(1, /* why */ 2)" });
    expect(await box.replace("f($A, $B)", "f($B, $A)")).toContain("a.js:1: it would lose a comment");
  });

  it("keeps a comment at the end of a Python list or block to its line", async () => {
    const box = project({ "a.py": "x = f(a  # why\n) + 1\nif a:\n    b()  # why\nc()\n" });
    await box.replace("f($$$A)", "g($$$A)", { language: "python" });
    await box.replace("if $A:\n    $$$B", "while $A:\n    $$$B", { language: "python" });
    expect(box.read("a.py")).toBe("x = g(a  # why\n) + 1\nwhile a:\n    b()  # why\nc()\n");
  });

  it("leaves a match that would lose its else, also where the pattern has a wildcard", async () => {
    const source = "if (a) { if (b) c; else c; } else { c; }";
    const box = project({ "a.js": source });
    expect(await box.replace("if ($A) { $$$ }", "g($A)")).toContain('would lose "else"');
    expect(box.read("a.js")).toBe(source);
  });

  it("leaves a file that is not UTF-8, and says so", async () => {
    const box = project({ "a.js": "f(1)" });
    const bytes = writeLatin1(box, "old.js");
    expect(await box.replace("f($A)", "g($A)")).toContain("old.js: not UTF-8");
    expect(readFileSync(join(box.dir, "old.js"))).toEqual(bytes);
  });

  it.skipIf(WINDOWS)("replaces a file whole with its mode, and follows only a link that is named", async () => {
    const box = project({ "src/run.js": "f(1)", "outside.js": "f(2)" });
    const [script, link] = [join(box.dir, "src/run.js"), join(box.dir, "src/link.js")];
    chmodSync(script, 0o775);
    symlinkSync("../outside.js", link);
    const { ino } = statSync(script);
    expect(await box.replace("f($A)", "g($A)", { path: "src" })).toMatch(/Left out.*src\/link.js/);
    expect([box.read("src/run.js"), box.read("outside.js")]).toEqual(["g(1)", "f(2)"]);
    expect(statSync(script).mode & 0o777).toBe(0o775);
    expect(statSync(script).ino).not.toBe(ino);
    await box.replace("f($A)", "g($A)", { path: link });
    expect([lstatSync(link).isSymbolicLink(), box.read("outside.js")]).toEqual([true, "g(2)"]);
    expect(readdirSync(join(box.dir, "src")).sort()).toEqual(["link.js", "run.js"]);
  });

  it("writes nothing if a file is read-only", async () => {
    const box = project({ "a.js": "f(1)" });
    box.write("b.js", "f(2)", 0o444);
    expect(await box.replace("f($A)", "g($A)")).toMatch(/^FAILED Nothing was written.*b.js: it is read-only/s);
    expect(box.read("a.js")).toBe("f(1)");
  });

  const apply = (box, names) => {
    const [original, result] = [Buffer.from("old"), Buffer.from("new")];
    const plans = names.map((name) => ({ path: join(box.dir, name), shown: name, original, result }));
    return applyPlans(plans, contextIn(box.dir));
  };

  it("writes nothing if a file has changed since it was read", async () => {
    const box = project({ a: "old", b: "edited" });
    await expect(apply(box, ["a", "b"])).rejects.toThrow("b: it has changed");
    expect([box.read("a"), box.read("b")]).toEqual(["old", "edited"]);
  });

  it("puts back the files that it has written if a later one fails", async () => {
    const box = project({ a: "old", b: "old" });
    // The second write of `a` finds what the first one left.
    await expect(apply(box, ["a", "b", "a"])).rejects.toThrow("Nothing is changed");
    expect([box.read("a"), box.read("b")]).toEqual(["old", "old"]);
  });
});

describe("through the gateway", () => {
  it("answers bad patterns with errors, and goes on", async () => {
    const box = project({ "a.js": "f(1)" });
    const host = await startHost(box);
    const search = (pattern) => host.call("t__ast_grep_search", { pattern, language: "javascript" });
    for (const [pattern, cause] of [
      ["foo(); bar();", "Multiple AST nodes"],
      ["", "pattern"],
      ["$$$", "Standalone multi"],
    ]) {
      const result = await search(pattern);
      expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining(cause)]);
    }
    expect(textOf(await search("f($A)"))).toContain("> 1: f(1)");
  });

  it("names the missing package in an install without it", () => {
    const box = project({ "a.js": "f(1)" });
    for (const part of ["dist", "package.json"]) cpSync(join(ROOT, part), join(box.dir, part), { recursive: true });
    const call = { name: "t__ast_grep_search", arguments: { pattern: "f($A)", language: "javascript" } };
    const input = [
      { id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {} } },
      { id: 2, method: "tools/call", params: call },
    ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const options = { cwd: box.dir, env: box.env, input: input.join(""), encoding: "utf8" };
    const { stdout } = spawnSync(process.execPath, ["dist/facade.cjs"], options);
    expect(stdout).toMatch(/need the optional package @ast-grep\/cli.*"isError":true/);
  });
});

it("names the Swift calls that the grammar hides from a pattern", async () => {
  const lines = ["x / f(y)", "f(y)", "!f(y)", "x + g(y)", "x + o.f(y)", ".f(y)"];
  const { search, replace } = project({ "a.swift": lines.map((line) => `let a = ${line}\n`).join("") });
  const named = (text) => text.match(/(?<=^[- ]+a\.swift:)\d+/gm);
  const swift = { language: "swift" };
  expect(named(await search("f($A)", swift))).toEqual(["1", "3"]);
  expect(named(await search("$O.f($A)", swift))).toEqual(["5"]);
  expect(await search("!f($A)", swift)).not.toContain("by hand");
  expect(named(await replace("f($A)", "h($A)", swift))).toEqual(["1", "3"]);
});

it("warns that a function without a return type misses those with one", async () => {
  const { search } = project({ "a.ts": "function f(): void { if (a) { b; } }" });
  const find = (pattern) => search(pattern, { language: "typescript" });
  expect(await find("function $F($$$A) { $$$B }")).toMatch(/^No matches.*has no return type/s);
  for (const pattern of ["function $F($$$A): $T { $$$B }", "if ($A) { $$$B }"])
    expect(await find(pattern)).toMatch(/^1 match(?!.*return type)/s);
});
