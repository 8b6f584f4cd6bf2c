import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Plugin } from "esbuild";

export const ROOT: string = resolve(import.meta.dirname, "..");

/** Makes each lazy module import the whole core. Splitting would otherwise cut the core into a file per sharer. */
export const oneCoreChunk: Plugin = {
  name: "one-core-chunk",
  setup(plugin) {
    plugin.onResolve({ filter: /./ }, async ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const resolved = await plugin.resolve(path, { kind: "import-statement", resolveDir });
      return resolved.external || resolved.errors.length > 0 ? resolved : { path: resolved.path, namespace: "lazy" };
    });
    plugin.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      // Our modules have named exports. Libraries may be CommonJS, so they are imported by their default export.
      const names = path.includes("node_modules") ? "{ default }" : "*";
      const core = JSON.stringify(join(ROOT, "src/cli/main.ts"));
      return { contents: `import ${core}; export ${names} from ${JSON.stringify(path)};`, resolveDir: ROOT };
    });
  },
};

/**
 * An import of functions and classes that is marked `// deferred` is loaded by the first call of one of them. Unlike
 * `import()`, that needs no `await`. `withDeferredImports` finishes the job, once the chunks have their names.
 */
export const deferredImports: Plugin = {
  name: "deferred-imports",
  setup(plugin) {
    plugin.onLoad({ filter: /[\\/]src[\\/].*\.ts$/, namespace: "file" }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      const contents = source.replace(/^import \{([^}]*)\} from (".*"); \/\/ deferred$/gm, (_, names: string, from) => {
        const standIn = (name: string): string => `function ${name}(...args) {
          const real = __deferred(import(${from})).${name};
          return new.target ? new real(...args) : real(...args);
        }`;
        return (names.replace(/\btype \w+/g, "").match(/\w+/g) ?? []).map(standIn).join("\n");
      });
      return { contents, loader: "ts" };
    });
  },
};

export function withDeferredImports(chunk: string): string {
  return chunk.replace(/__deferred\(import\(("[^"]+")\)\)/g, "require($1)");
}

/** `zod/mini` gets a copy of zod's core to itself. A shared one would bring all that the SDK uses of it into start-up. */
export const ownZodForTheCore: Plugin = {
  name: "own-zod-for-the-core",
  setup(plugin) {
    const suffix = "?mini";
    plugin.onResolve({ filter: /^zod\/mini$|^\./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
      const isOurs = path === "zod/mini" && !importer.includes("node_modules");
      if (pluginData !== suffix && !(isOurs && pluginData === undefined)) return undefined;
      return { ...(await plugin.resolve(path, { kind, resolveDir, pluginData: "plain" })), suffix };
    });
    plugin.onLoad({ filter: /zod/ }, async (file) => {
      if (file.suffix !== suffix) return undefined;
      return { contents: await readFile(file.path), pluginData: suffix };
    });
  },
};

/** Leaves out what libraries and our manifest would make every start pay for, and nobody uses. */
export const leanStart: Plugin = {
  name: "lean-start",
  setup(plugin) {
    // jsonc-parser fills tables for its formatter as it loads.
    plugin.onResolve(
      { filter: /^\.\/(impl\/)?(format|edit|string-intern)(\.js)?$/ },
      ({ path, importer, resolveDir }) =>
        importer.includes("jsonc-parser")
          ? { path: join(resolveDir, `${path.replace(/\.js$/, "")}.js`), sideEffects: false }
          : undefined,
    );
    plugin.onLoad({ filter: /package\.json$/ }, async ({ path }) => {
      if (path !== join(ROOT, "package.json")) return undefined;
      return {
        contents: JSON.stringify({ version: JSON.parse(await readFile(path, "utf8")).version }),
        loader: "json",
      };
    });
  },
};

/**
 * QuickJS would read its WebAssembly from its package, which an upgrade takes away from a running gateway.
 * The option `compiled` is given the module, which the library itself keeps hidden.
 */
export const inlineWebAssembly: Plugin = {
  name: "inline-web-assembly",
  setup(plugin) {
    plugin.onLoad({ filter: /quickjs-wasmfile.*emscripten-module\.mjs$/ }, async ({ path }) => {
      const wasm = await readFile(path.replace(/mjs$/, "wasm"), "base64");
      return {
        contents: `import load from "./emscripten-module.cjs";
          export default async ({ compiled, ...options }) => {
            const wasmBinary = Buffer.from("${wasm}", "base64");
            compiled(await WebAssembly.compile(wasmBinary));
            return load({ ...options, wasmBinary });
          };`,
      };
    });
  },
};

/** A start needs node:os only for the user's home folder, which Node itself takes from the environment if it can. */
export const lazyOs: Plugin = {
  name: "lazy-os",
  setup(plugin) {
    plugin.onResolve({ filter: /^node:os$/ }, ({ importer }) =>
      /(serve.origin|launcher.\w+)\.ts$/.test(importer) ? { path: "os", namespace: "lazy-os" } : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: "lazy-os" }, () => ({
      contents: `export const homedir = () =>
          process.env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || require("node:os").homedir();
        export const tmpdir = () => require("node:os").tmpdir();`,
    }));
  },
};
