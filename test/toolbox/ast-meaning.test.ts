import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LANGUAGES } from "../../src/toolbox/ast/languages.ts";
import { startHost } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";
import { INSTALLED, scratch, TSCONFIG } from "./lsp/project.ts";
import { callerIn } from "./scratch-project.ts";

async function rewritten(language, source, pattern, replacement) {
  const box = sandbox();
  const file = `a.${LANGUAGES[language].extensions[0]}`;
  box.write(file, source);
  const answer = await callerIn(box.dir)("ast_grep_replace", { language, pattern, replacement, dryRun: false });
  return { answer, result: readFileSync(join(box.dir, file), "utf8") };
}

const FRAMES = {
  javascript: "v = @;",
  typescript: "const v: number = @;",
  tsx: "v = <b>{@}</b>;",
  python: "v = @\n",
  ruby: "v = @\n",
  go: "package p\nfunc m() { v := @ }\n",
  rust: "fn m() { let v = @; }",
  java: "class A { int v = @; }",
  kotlin: "val v = @\n",
  swift: "let v = @\n",
  c: "int m() { return @; }",
  cpp: "int m() { return @; }",
  csharp: "class A { int v = @; }",
};

describe("brackets", () => {
  it.each(Object.entries(FRAMES))("go where %s needs them", async (language, frame) => {
    const source = frame.replace("@", "h(f(a + b), f(c), f(d).y, f(-e), f(f(a - b)), f(y) + x)");
    const { result } = await rewritten(language, source, "f($A)", "$A * 2");
    const loose = LANGUAGES[language].hasLoosePrecedence;
    const expected = loose
      ? "h((a + b) * 2, c * 2, (d * 2).y, (-e) * 2, ((a - b) * 2) * 2, (y * 2) + x)"
      : "h((a + b) * 2, c * 2, (d * 2).y, -e * 2, (a - b) * 2 * 2, y * 2 + x)";
    expect(result).toBe(frame.replace("@", expected));
    const member = await rewritten(language, frame.replace("@", "f(a + b)"), "f($A)", "$A.g()");
    expect(member.result).toBe(frame.replace("@", "(a + b).g()"));
  });

  it.each([
    ["javascript", "'한😀'; !is(v);", "is($A)", "$A instanceof Array", "'한😀'; !(v instanceof Array);"],
    ["javascript", "\uFEFF!f(v);\r\n!f(v);\r\n", "f($A)", "$A > 1", "\uFEFF!(v > 1);\r\n!(v > 1);\r\n"],
    ["javascript", "g = () => f({a: 1});", "f($A)", "$A", "g = () => ({a: 1});"],
    ["javascript", "g = () => f(1);", "f($A)", "{ a: $A }", "g = () => ({ a: 1 });"],
    ["javascript", "f(function () {});", "f($A)", "$A()", "(function () {})();"],
    ["javascript", "v = f(1);", "f($A)", "$A.toFixed()", "v = (1).toFixed();"],
    ["javascript", "v = f(-a);", "f($A)", "$A ** 2", "v = (-a) ** 2;"],
    ["javascript", "v = f(-a);", "f($A)", "-$A", "v = -(-a);"],
    ["javascript", "v = f(a || b);", "f($A)", "$A ?? c", "v = (a || b) ?? c;"],
    ["javascript", "v = f(g());", "f($A)", "new $A()", "v = new (g())();"],
    ["javascript", "v = f(a).b;", "f($A)", "await g($A)", "v = (await g(a)).b;"],
    ["javascript", "v = f(a + b);", "f($A)", "g('$A', $A)", "v = g('a + b', a + b);"],
    ["javascript", "{ f(1); }\nf(2);", "f($A);", "g(); h($A);", "{ g(); h(1); }\ng(); h(2);"],
    ["javascript", "export const a = {};", "const $A = $B", "let $A = $B", "export let a = {};"],
    ["javascript", "v = f(a?.b);", "f($A)", "$A.c", "v = (a?.b).c;"],
    ["typescript", "let v: Array<A | B>;", "let v: Array<$T>", "let v: $T[]", "let v: (A | B)[];"],
    ["python", "v = f(a < b)\n", "f($A)", "$A == c", "v = (a < b) == c\n"],
    ["python", "v = f(1 +\n  2)\n", "f($A)", "$A", "v = (1 +\n  2)\n"],
    ["python", "v = f(a if b else c)\n", "f($A)", "not $A", "v = not (a if b else c)\n"],
    ["python", "if a:\n    f(1)\nb()\n", "f($A)", "g()\nh($A)", "if a:\n    g()\n    h(1)\nb()\n"],
    ["rust", "fn m() { f(&a); }", "f($A)", "$A.len()", "fn m() { (&a).len(); }"],
    ["c", "int m() { return f(*p); }", "f($A)", "$A.x", "int m() { return (*p).x; }"],
    ["java", "class A { int v = f((B) b); }", "f($A)", "$A.x", "class A { int v = ((B) b).x; }"],
  ])("%s: %j, %s to %j", async (language, source, pattern, replacement, expected) => {
    expect((await rewritten(language, source, pattern, replacement)).result).toBe(expected);
  });

  it.each([
    ["javascript", "if (a) f(1);", "f($A);", "g(); h($A);"],
    ["javascript", "if (a)\n  f(1)\n", "f($A)", "g()\nh($A)"],
    ["javascript", "if (a) f(1); else b();", "f($A);", "if (c) g($A);"],
    ["javascript", "a\nf(b + c)\n", "f($A)", "$A * 2"],
    ["javascript", "g(f(...a));", "f($A)", "$A"],
    ["javascript", "v = f(a, b);", "f($$$A)", "$$$A * 2"],
    ["javascript", "if (a) { b(); c(); }", "if ($A) { $$$B }", "while ($A) $$$B"],
    ["python", "if a: f(1)\n", "f($A)", "g()\nh($A)"],
    ["python", "g(f(k=1))\n", "f($A)", "$A"],
    ["ruby", "f(1) if a\n", "f($A)", "g()\nh($A)"],
    ["c", "void m() { while (a) f(1); }", "f($A);", "g(); h($A);"],
  ])("cannot help %s %j, %s to %j, so the match is left and named", async (language, source, pattern, replacement) => {
    const { answer, result } = await rewritten(language, source, pattern, replacement);
    if (language === "ruby") expect(result).toBe("(g()\nh(1)) if a\n");
    else expect([result, answer]).toEqual([source, expect.stringMatching(/not replaced \(1\):\n- a\.\w+:\d/)]);
  });

  it("keep the value of any JavaScript expression", async () => {
    const operator = fc.constantFrom(..."+ - * % << < == & | && ||".split(" "));
    const { expression } = fc.letrec((tie) => ({
      expression: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom("a", "b", "3"),
        fc.tuple(tie("expression"), operator, tie("expression")).map((parts) => parts.join(" ")),
        fc.tuple(tie("expression"), tie("expression")).map(([x, y]) => `f(${x}, ${y})`),
        fc.tuple(fc.constantFrom("!", "- ", "~", "b ? a : "), tie("expression")).map((parts) => parts.join("")),
      ),
    }));
    const source = fc
      .sample(expression, { seed: 17, numRuns: 150 })
      .map((code) => `v = ${code};\nall.push(v);\n`)
      .join("");
    for (const body of ["$A - $B", "$A ? $B : 7", "!$A * $B"]) {
      const f = `(x, y) => ${body.replace("$A", "x").replace("$B", "y")}`;
      const values = (code) => [...runInNewContext(`const a = 5, b = 2, all = [], f = ${f};\n${code}all`)];
      const { result } = await rewritten("javascript", source, "f($A, $B)", body);
      expect(result).not.toContain("f(");
      expect(values(result)).toEqual(values(source));
    }
  });
});

describe("a preview", () => {
  it("shows whole lines, once for the matches that share one", async () => {
    const { answer } = await rewritten("javascript", "a;\nif (!f(x) && f(y)) b;\n", "f($A)", "$A > 0");
    expect(answer).toMatch(
      /\n\na\.js:2\n- if \(!f\(x\) && f\(y\)\) b;\n\+ if \(!\(x > 0\) && y > 0\) b;\n\nNo compiler/,
    );
  });
});

describe("diagnostics", () => {
  it("are those that the rewrite brought in, and only from a server that runs already", async () => {
    const source = "export function f(x: number) {}\nexport const old: string = 1;\nf(1);\n";
    const box = scratch({ "tsconfig.json": TSCONFIG, "a.ts": source });
    const host = await startHost(sandbox(), {
      cwd: box.dir,
      env: { PATH: [INSTALLED, process.env.PATH].join(delimiter) },
    });
    const replace = async (pattern, replacement) =>
      (await host.call("t__ast_grep_replace", { language: "typescript", pattern, replacement, dryRun: false }))
        .structuredContent;
    expect(await replace("f(1)", "f(2)")).not.toHaveProperty("checkedFiles");
    await host.call("t__lsp_document_symbols", { file: "a.ts" });
    const problems = JSON.stringify((await replace("f($A)", "f(String($A))")).newProblems);
    expect([problems.includes("2345"), problems.includes("2322")]).toEqual([true, false]);
  });
});

describe("narrowing", () => {
  const source = "function a(x) { f(x); f(1); }\nclass B { m() { f(g(2)); } }\nf(3);\n";
  const found = async (args, files = { "a.js": source }) => {
    const box = sandbox();
    for (const [name, text] of Object.entries(files)) box.write(name, text);
    const call = { language: "javascript", pattern: "f($A)", context: 0, ...args };
    return (await callerIn(box.dir)("ast_grep_search", call)).match(/^\S+:\d+$/gm);
  };

  it.each([
    [{ inside: "function $F($P) { $$$ }" }, [1, 1]],
    [{ inside: "function $F($A) { $$$ }" }, [1]],
    [{ inside: "class_declaration" }, [2]],
    [{ has: "g($_)" }, [2]],
    [{ not: "f(3)" }, [1, 1, 2]],
    [{ not: { inside: "function_declaration", has: "g($_)" } }, [3]],
    [{ offset: 2, maxResults: 1 }, [2]],
  ])("by %j", async (args, lines) => {
    expect(await found(args)).toEqual(lines.map((line) => `a.js:${line}`));
  });

  it("by globs, and never into another repository unless it is named", async () => {
    const names = ["src/a.js", "src/a.test.js", "lib/b.js", "c.js", "tree/d.js"];
    const files = { ...Object.fromEntries(names.map((name) => [name, "f(1)"])), "tree/.git": "gitdir: elsewhere" };
    expect(await found({ globs: ["{src,lib,tree}/**", "!*.test.js"] }, files)).toEqual(["lib/b.js:1", "src/a.js:1"]);
    expect(await found({ path: "tree" }, files)).toEqual([`${join("tree", "d.js")}:1`]);
    await expect(found({ inside: "no_such_kind" })).rejects.toThrow("no kind of node");
  });
});
