#!/usr/bin/env node
// Becomes dist/facade.cjs. It loads the other chunks with the bytecode that the build stored beside them, which
// saves more time at start-up than the gateway itself needs.
import { readFileSync } from "node:fs";
import { Script } from "node:vm";

type Chunk = (module: { exports: unknown }, require: typeof load, filename: string) => void;

/** Set by the build: the first chunk, and the V8 that the bytecode is for. Any other compiles the source. */
declare const ENTRY_CHUNK: string;
declare const BYTECODE_V8: string;

const modules = new Map<string, { exports: unknown }>();

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  let module = modules.get(name);
  if (!module) {
    const filename = __dirname + name.slice(1);
    const chunk = compile(filename);
    module = { exports: {} };
    modules.set(name, module);
    chunk(module, load, filename);
  }
  return module.exports;
}

function compile(filename: string): Chunk {
  try {
    const cachedData =
      `${process.versions.v8} ${process.arch}` === BYTECODE_V8 ? readFileSync(`${filename}.v8`) : undefined;
    return new Script(readFileSync(filename, "latin1"), { filename, cachedData }).runInThisContext();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new Error(`mcp-facade was updated or removed while it ran, and needs a restart: ${filename} is gone.`);
  }
}

load(ENTRY_CHUNK);
