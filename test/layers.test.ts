import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/sandbox.ts";

const EDGE = ["facade.ts", "index.ts", "cli", "serve"];
const LAYERS = [
  ..."facade.ts index.ts cli import serve host meta search gateway pool toolbox tools upstreams".split(" "),
  ..."ipc cache home config schema wire disk text time".split(" "),
];
const SOURCE = join(ROOT, "src");
const layerOf = (file) => file.split(sep)[0];
const files = readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith(".ts"));
const textOf = (file) => readFileSync(join(SOURCE, file), "utf8");
/** Type imports and lazy ones count too. */
const imports = new Map(
  files.map((file) => [
    file,
    [...textOf(file).matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+\.ts)"/g)].map(([, path]) =>
      relative(SOURCE, join(SOURCE, dirname(file), path)),
    ),
  ]),
);

test("imports point down the layers, never up", () => {
  const rank = (file) => LAYERS.indexOf(layerOf(file));
  const pairs = [...imports].flatMap(([file, targets]) => targets.map((target) => ({ file, target })));
  expect(pairs.length).toBeGreaterThan(files.length);
  expect(pairs.filter(({ file, target }) => rank(file) < 0 || rank(target) < rank(file))).toEqual([]);
});

test("no file imports itself through others, not even for a type", () => {
  const done = new Set();
  const cycles = [];
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    else if (!done.has(file)) {
      for (const target of imports.get(file)) visit(target, [...path, file]);
      done.add(file);
    }
  };
  for (const file of files) visit(file, []);
  expect(cycles).toEqual([]);
});

test("only the edge reads the process's environment, folder and arguments, or writes to its stderr", () => {
  const ambient =
    /\bprocess\.(env|cwd|chdir|argv|stderr)\b|\bprocess\[|\b(env|cwd|argv)\b[^\n]*\} = process\b|"(node:)?process"|\b(homedir|tmpdir|parseArgs)\b|\bconsole\.error\(|import \{[^}]*\bwarn\b/;
  // A worker file is the entry of a program of its own.
  const inner = files.filter((file) => !EDGE.includes(layerOf(file)) && !file.endsWith(".worker.ts"));
  const code = (file) => textOf(file).replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  expect(files.filter((file) => ambient.test(code(file))).length).toBeGreaterThan(0);
  expect(inner.filter((file) => ambient.test(code(file)))).toEqual([]);
});
