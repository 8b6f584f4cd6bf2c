// Builds dist/: the launcher, one chunk with all that serving needs, and a chunk for each thing that is loaded later.
// Node starts CommonJS faster, and esbuild splits only ES modules, so the chunks are converted after splitting.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { type BuildOptions, build, type OutputFile, transform } from "esbuild";
import { writeDeclarations } from "./build-declarations.ts";
import { leanStart, oneCoreChunk, ownZodForTheCore, ROOT } from "./build-plugins.ts";
import { licences } from "./licences.ts";

const DIST: string = join(ROOT, "dist");
const DEFINE_URL = 'const __url=require("node:url").pathToFileURL(__filename).href;';
const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: "node",
  target: "node20",
  // jsonc-parser's CommonJS build cannot be bundled.
  mainFields: ["module", "main"],
} satisfies BuildOptions;

const bundled: string[] = [];

rmSync(DIST, { recursive: true, force: true });
mkdirSync(DIST);
await buildChunks();
await buildLauncher();
await Promise.all([buildWorkers(), buildLibrary()]);
writeDeclarations("index.ts", join(DIST, "types"));
writeFileSync(join(DIST, "THIRD-PARTY-LICENCES.txt"), licences(ROOT, bundled));

async function buildChunks(): Promise<void> {
  const outputFiles = await bundle({
    entryPoints: { main: "src/facade.ts" },
    outdir: DIST,
    splitting: true,
    format: "esm",
    plugins: [oneCoreChunk, ownZodForTheCore, leanStart],
    write: false,
  });
  for (const file of outputFiles) {
    const source = await asFunction(file.text);
    writeFileSync(join(DIST, basename(file.path)), source);
    writeFileSync(join(DIST, `${basename(file.path)}.v8`), bytecodeOf(source));
  }
}

async function buildLauncher(): Promise<void> {
  const outputFiles = await bundle({
    entryPoints: ["scripts/launcher.ts"],
    format: "cjs",
    define: { ENTRY_CHUNK: '"./main.js"', BYTECODE_V8: JSON.stringify(`${process.versions.v8} ${process.arch}`) },
    write: false,
  });
  writeFileSync(join(DIST, "facade.cjs"), outputFiles[0]?.text ?? "", { mode: 0o755 });
}

/** Each is a program of its own, which `programFile` finds by name. */
async function buildWorkers(): Promise<void> {
  const workers = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".worker.ts"),
  );
  await bundle({
    entryPoints: workers.map((name) => join("src", name)),
    outdir: DIST,
    entryNames: "[name]",
    outExtension: { ".js": ".cjs" },
    format: "cjs",
    // It finds its WebAssembly file beside itself.
    external: ["@jitl/quickjs-wasmfile-release-sync"],
    minify: true,
    define: { "import.meta.url": "__url" },
    banner: { js: DEFINE_URL },
  });
}

/** What `import "mcp-facade"` gives. The SDK and zod stay outside, so that its users and it share their classes. */
async function buildLibrary(): Promise<void> {
  await bundle({
    entryPoints: ["src/index.ts"],
    outdir: DIST,
    chunkNames: "library-[hash]",
    outExtension: { ".js": ".mjs" },
    splitting: true,
    format: "esm",
    external: ["@modelcontextprotocol/sdk", "zod"],
    // The CommonJS libraries in it require Node's own modules.
    banner: {
      js: 'import { createRequire as __requireFrom } from "node:module";\nconst require = __requireFrom(import.meta.url);',
    },
  });
}

async function bundle(options: BuildOptions): Promise<OutputFile[]> {
  const { outputFiles = [], metafile } = await build({ ...COMMON, ...options, metafile: true });
  bundled.push(...Object.keys(metafile.inputs));
  return outputFiles;
}

/** A chunk as the launcher takes it: CommonJS, wrapped in a function, all in ASCII. */
async function asFunction(module: string): Promise<string> {
  const { code } = await transform(module.replace(/^#!.*/, ""), {
    format: "cjs",
    target: COMMON.target,
    minify: true,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__url" },
  });
  const url = code.includes("__url") ? DEFINE_URL : "";
  // esbuild escapes strings but not regular expressions, where the same escape means the same.
  const ascii = code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `(function(module,require,__filename){"use strict";${url}${ascii}\n})`;
}

/** Of every function, where V8 would otherwise store only the top level. */
function bytecodeOf(source: string): Buffer {
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  // Bytecode is accepted only under the flags that it was stored with.
  setFlagsFromString("--lazy");
  return script.createCachedData();
}
