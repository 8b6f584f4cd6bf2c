// Builds dist/: facade.cjs, one chunk with all that serving needs, and a chunk for each thing that is loaded later.
// It is CommonJS because Node starts that faster. esbuild splits only ES modules, so the chunks are converted after.
import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, type Plugin, transform } from "esbuild";

const ROOT: string = resolve(import.meta.dirname, "..");
const DIST: string = join(ROOT, "dist");
const CORE: string = join(ROOT, "src/cli/main.ts");

/** Makes each lazy module import the whole core. Splitting would otherwise cut the core into a file per sharer. */
const oneCoreChunk: Plugin = {
  name: "one-core-chunk",
  setup(plugin) {
    plugin.onResolve({ filter: /./ }, async ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const resolved = await plugin.resolve(path, { kind: "import-statement", resolveDir });
      return resolved.external || resolved.errors.length > 0 ? resolved : { path: resolved.path, namespace: "lazy" };
    });
    plugin.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const module = JSON.stringify(path);
      // Our own modules have named exports; libraries may be CommonJS, whose names are known only at run time.
      const exports = path.includes("node_modules") ? `export { default } from ${module};` : `export * from ${module};`;
      return { contents: `import ${JSON.stringify(CORE)};\n${exports}`, resolveDir: ROOT };
    });
  },
};

const { outputFiles } = await build({
  absWorkingDir: ROOT,
  entryPoints: ["src/facade.ts"],
  outdir: DIST,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  plugins: [oneCoreChunk],
  write: false,
});

rmSync(DIST, { recursive: true, force: true });
mkdirSync(DIST);
for (const file of outputFiles) {
  const { code } = await transform(file.text, {
    format: "cjs",
    platform: "node",
    target: "node20",
    minify: true,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__fileUrl" },
    banner: file.text.includes("import.meta.url")
      ? 'const __fileUrl = require("node:url").pathToFileURL(__filename).href;'
      : "",
  });
  writeFileSync(join(DIST, basename(file.path)), code);
}
chmodSync(join(DIST, "facade.cjs"), 0o755);
