// Builds dist/: the launcher, one chunk with all that serving needs, and a chunk for each thing that is loaded later.
// Node starts CommonJS faster, and esbuild splits only ES modules, so the chunks are converted after splitting.

import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import v8 from "node:v8";
import { type BuildOptions, build, type OutputFile, transform } from "esbuild";
import { writeDeclarations } from "./build-declarations.ts";
import {
  deferredImports,
  inlineWebAssembly,
  lazyOs,
  leanStart,
  oneCoreChunk,
  ownZodForTheCore,
  ROOT,
  withDeferredImports,
} from "./build-plugins.ts";
import { bytecodeFile, ENGINE } from "./launcher/bytecode-file.ts";
import { licences } from "./licences.ts";

type Files = (readonly [name: string, text: string])[];

const DIST: string = join(ROOT, "dist");
const STAGE: string = join(DIST, ".next");
const LAUNCHER = "facade.cjs";
/** A getter, since a start has no use for the URL. */
const DEFINE_META = 'const __meta={get url(){return require("node:url").pathToFileURL(__filename).href}};';
const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: "node",
  target: "node20",
  // jsonc-parser's CommonJS build cannot be bundled.
  mainFields: ["module", "main"],
} satisfies BuildOptions;

/** Few users load these, and their bytecode is large. The launcher makes it in the home of those who do. */
const RARE_LIBRARY = /node_modules\/(@sqlite\.org|tough-cookie|socks|yaml|vscode-jsonrpc)\//;

/** The sources of each file that has been bundled, by its name. */
const sources = new Map<string, string[]>();
const bundled: string[] = [];

rmSync(STAGE, { recursive: true, force: true });
mkdirSync(STAGE, { recursive: true });
const [chunks, workers] = await Promise.all([buildChunks(), buildWorkers(), buildLibrary()]);
await writeProgram(chunks, workers);
// SQLite looks for its WebAssembly beside the program. Only `import` loads it.
copyFileSync(join(ROOT, "node_modules/@sqlite.org/sqlite-wasm/dist/sqlite3.wasm"), join(STAGE, "sqlite3.wasm"));
writeDeclarations("index.ts", join(STAGE, "types"));
writeFileSync(join(STAGE, "THIRD-PARTY-LICENCES.txt"), licences(ROOT, bundled));
install();

async function buildChunks(): Promise<Files> {
  const outputFiles = await bundle({
    entryPoints: { main: "src/facade.ts" },
    outdir: DIST,
    splitting: true,
    format: "esm",
    plugins: [deferredImports, oneCoreChunk, ownZodForTheCore, leanStart, lazyOs],
    write: false,
  });
  return Promise.all(outputFiles.map(async ({ path, text }) => [basename(path), await asFunction(text)] as const));
}

/** Each is a program in one file, which `programFile` finds by name. */
async function buildWorkers(): Promise<Files> {
  const workers = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".worker.ts"),
  );
  const outputFiles = await bundle({
    entryPoints: workers.sort().map((name) => join("src", name)),
    outdir: DIST,
    entryNames: "[name]",
    outExtension: { ".js": ".cjs" },
    format: "cjs",
    plugins: [inlineWebAssembly],
    minify: true,
    define: { "import.meta.url": "__meta.url" },
    banner: { js: DEFINE_META },
    write: false,
  });
  return outputFiles.map(({ path, text }) => [basename(path), text]);
}

/** Writes the pack, the launcher that knows its layout, the chunks' bytecode and the workers. */
async function writeProgram(chunks: Files, workers: Files): Promise<void> {
  const files: Record<string, [start: number, length: number]> = {};
  let packed = "";
  for (const [name, text] of [...chunks, ...workers]) {
    files[name] = [Buffer.byteLength(packed), Buffer.byteLength(text)];
    packed += text;
  }
  const id = createHash("sha256")
    .update(packed + (await buildLauncher("", files)))
    .digest("hex")
    .slice(0, 12);
  const launcher = await buildLauncher(id, files);
  writeFileSync(join(STAGE, `${id}.pack`), packed + launcher);
  writeFileSync(join(STAGE, LAUNCHER), launcher, { mode: 0o755 });
  for (const [name, source] of chunks) {
    const isRare = sources.get(name)?.some((path) => RARE_LIBRARY.test(path));
    if (!isRare) writeFileSync(join(STAGE, `${id}-${name}.v8`), bytecodeFile(source, v8));
  }
  for (const [name, source] of workers) writeFileSync(join(STAGE, name), source);
}

async function buildLauncher(id: string, files: object): Promise<string> {
  const [launcher] = await bundle({
    entryPoints: ["scripts/launcher/main.ts"],
    format: "cjs",
    plugins: [lazyOs],
    minify: true,
    // V8 parses the table of files faster as JSON than as code.
    define: { PACK: JSON.stringify(JSON.stringify({ id, files })), BUILD_ENGINE: JSON.stringify(ENGINE) },
    write: false,
  });
  return launcher?.text ?? "";
}

/** Moves the new files in with the launcher last, and then deletes the old, so that dist/ always holds a whole build. */
function install(): void {
  const names = [...readdirSync(STAGE).filter((name) => name !== LAUNCHER), LAUNCHER];
  rmSync(join(DIST, "types"), { recursive: true, force: true });
  for (const name of names) renameSync(join(STAGE, name), join(DIST, name));
  for (const name of readdirSync(DIST)) if (!names.includes(name)) rmSync(join(DIST, name), { recursive: true });
}

/** What `import "mcp-facade"` gives. The SDK and zod stay outside, so that its users and it share their classes. */
async function buildLibrary(): Promise<void> {
  await bundle({
    entryPoints: ["src/index.ts"],
    outdir: STAGE,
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
  for (const [path, { inputs }] of Object.entries(metafile.outputs)) sources.set(basename(path), Object.keys(inputs));
  return outputFiles;
}

/** esbuild would make two getters for each export, which is slow to load and to call. No chunk's exports ever change. */
function withPlainExports(module: string): string {
  return module.replace(/^export \{([^}]*)\};/m, (_, names: string) => {
    const members = names.replace(/([\w$]+) as ([\w$]+)/g, "$2: $1");
    return `module.exports = { __proto__: { __esModule: true }, ${members} };`;
  });
}

/** A chunk as the launcher takes it: CommonJS, wrapped in a function, all in ASCII. */
async function asFunction(module: string): Promise<string> {
  const { code } = await transform(withDeferredImports(withPlainExports(module.replace(/^#!.*/, ""))), {
    format: "cjs",
    target: COMMON.target,
    minify: true,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__meta.url" },
  });
  const meta = code.includes("__meta") ? DEFINE_META : "";
  // esbuild escapes strings but not regular expressions, where the same escape means the same.
  const ascii = code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `(function(module,require,__filename,__build){"use strict";${meta}${ascii}\n})`;
}
