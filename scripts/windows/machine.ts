// What a new Wine machine needs before it can run the tests.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Programs in Rust need a library that Wine 8 lacks. Its one function is an older one under a new name. */
export function addRandomSource(system: string): void {
  const [exports, library] = [join(system, "bcryptprimitives.def"), join(system, "bcryptprimitives.dll")];
  if (existsSync(library)) return;
  writeFileSync(exports, "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n");
  execFileSync("ld", ["-m", "i386pep", "--shared", "--entry", "0", "-o", library, exports]);
}

/** npm's shims are copied with a repair for its sockets, and without their `::` comment, which Wine would print. */
export function installPrograms(programs: string, folder: string): void {
  mkdirSync(folder);
  symlinkSync(join(import.meta.dirname, "../../test/support/wine.cjs"), join(folder, "wine.cjs"));
  const repaired = (shim: string): string =>
    shim.replace(/^::.*\r?\n/, "").replace(/^"%NODE_EXE%"/m, '$& --require "%~dp0wine.cjs"');
  for (const name of readdirSync(programs)) {
    const [from, to] = [join(programs, name), join(folder, name)];
    if (name.endsWith(".cmd")) writeFileSync(to, repaired(readFileSync(from, "utf8")));
    else if (name === "node.exe") writeFileSync(to, withoutFlush(readFileSync(from)));
    else symlinkSync(from, to);
  }
}

/**
 * Wine 8's server crashes if a pipe is closed while another thread flushes it, which Node may do whenever a child exits.
 * So in its place this Node imports a function that only succeeds. What a closed pipe holds can still be read.
 */
function withoutFlush(program: Buffer): Buffer {
  const [flush, harmless] = ["FlushFileBuffers\0", "GetCurrentThread\0"];
  for (let at = program.indexOf(flush); at >= 0; at = program.indexOf(flush, at)) program.write(harmless, at);
  return program;
}
