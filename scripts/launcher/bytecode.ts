// Bytecode saves more time at start-up than the gateway itself needs. The build stores it for its own Node. Any other
// Node compiles the source once, and keeps the bytecode in the home.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { replaceFile } from "../../src/disk/replace.ts";
import { fingerprint } from "../../src/text/fingerprint.ts";
import { bytecodeFile, ENGINE, readBytecode } from "./bytecode-file.ts";
import { BUILDS, makeRoom } from "./home.ts";
import { BUILD_ID, unpack } from "./pack.ts";

/** Set by the build. */
declare const BUILD_ENGINE: string;

/** By then the requests of a start have been answered. */
const STORE_DELAY_MS = 3000;

const flags: string = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
const folder: string = join(BUILDS, `${BUILD_ID}-bytecode-${fingerprint(ENGINE + flags)}`);
const hasFolder: boolean = existsSync(folder);
/** The chunks that had no usable bytecode. */
const compiled: string[] = [];

export function compile(name: string, source: string, filename: string): Script {
  if (process.versions.bun) return new Script(source, { filename });
  const cachedData =
    (hasFolder ? readBytecode(join(folder, `${name}.v8`)) : undefined) ??
    (ENGINE === BUILD_ENGINE ? readBytecode(join(__dirname, `${BUILD_ID}-${name}.v8`)) : undefined);
  const script = new Script(source, { filename, cachedData });
  if ((!cachedData || script.cachedDataRejected) && compiled.push(name) === 1) {
    setTimeout(store, STORE_DELAY_MS).unref();
    process.once("exit", store);
  }
  return script;
}

function store(): void {
  process.off("exit", store);
  const names = compiled.splice(0);
  try {
    // It is no reason to make a home for someone who has only asked for `--help`.
    if (names.length === 0 || !existsSync(join(BUILDS, ".."))) return;
    makeRoom(folder);
    for (const name of names) {
      const contents = bytecodeFile(unpack(name).toString("latin1"), require("node:v8"));
      replaceFile(join(folder, `${name}.v8`), contents, { mode: 0o600, durable: false });
    }
  } catch {
    // The next start compiles the source again.
  }
}
