import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/sandbox.ts";

const LAYERS =
  "facade.ts index.ts cli import serve host meta search gateway pool toolbox tools upstreams cache home config schema wire disk text time".split(
    " ",
  );
const SOURCE = join(ROOT, "src");
const layerOf = (file) => LAYERS.indexOf(relative(SOURCE, file).split(sep)[0]);

test("imports point down the layers, never up", () => {
  const files = readdirSync(SOURCE, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(SOURCE, name));
  const imports = files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+\.ts)"/g)].map(([, path]) => ({
      file,
      target: join(dirname(file), path),
    })),
  );
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(({ file, target }) => layerOf(file) < 0 || layerOf(target) < layerOf(file))).toEqual([]);
});
