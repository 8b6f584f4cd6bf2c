// V8 does not check bytecode, and crashes on any that is damaged. So a `.v8` file holds it twice: comparing the two
// halves is several times quicker than a checksum in JavaScript, or than loading a module that has one.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { Script } from "node:vm";

const piece: Buffer = Buffer.allocUnsafe(64 * 1024);

/** What bytecode depends on, apart from V8's flags. */
export const ENGINE: string = `${process.versions.v8} ${process.arch}`;

/** The contents of a `.v8` file, with every function of the source, where V8 would store only the top level. */
export function bytecodeFile(source: string, v8: typeof import("node:v8")): Buffer {
  v8.setFlagsFromString("--no-lazy");
  const script = new Script(source);
  // Bytecode is accepted only under the flags that it was stored with.
  v8.setFlagsFromString("--lazy");
  const bytecode = script.createCachedData();
  return Buffer.concat([bytecode, bytecode]);
}

/** Undefined if the file is missing, unreadable or damaged. */
export function readBytecode(file: string): Buffer | undefined {
  if (!existsSync(file)) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const bytecode = Buffer.allocUnsafeSlow(fstatSync(descriptor).size >> 1);
    if (bytecode.length === 0 || readSync(descriptor, bytecode) < bytecode.length) return undefined;
    for (let at = 0; at < bytecode.length; at += piece.length) {
      const expected = bytecode.subarray(at, at + piece.length);
      if (!expected.equals(piece.subarray(0, readSync(descriptor, piece)))) return undefined;
    }
    return bytecode;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
