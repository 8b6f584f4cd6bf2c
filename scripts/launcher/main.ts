#!/usr/bin/env node
// Becomes dist/facade.cjs. It runs the chunks in the pack, and gives them the `RunningBuild`.
import { join } from "node:path";
import type { RunningBuild } from "../../src/config/paths.ts";
import { compile } from "./bytecode.ts";
import { astGrep, library, program } from "./copies.ts";
import { BUILD_ID, packageRoot, unpack } from "./pack.ts";

type Chunk = (module: { exports: unknown }, require: typeof load, filename: string, build: RunningBuild) => void;

const build: RunningBuild = { id: BUILD_ID, packageRoot, read: unpack, program, astGrep, library };
const modules = new Map<string, { exports: unknown }>();

function load(path: string): unknown {
  if (!path.startsWith("./")) return require(path);
  let module = modules.get(path);
  if (!module) {
    const name = path.slice(2);
    const filename = join(__dirname, name);
    const chunk: Chunk = compile(name, unpack(name).toString("latin1"), filename).runInThisContext();
    module = { exports: {} };
    modules.set(path, module);
    chunk(module, load, filename, build);
  }
  return module.exports;
}

load("./main.js");
