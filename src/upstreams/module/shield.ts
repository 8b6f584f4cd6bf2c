import { Console } from "node:console";
import fs from "node:fs";
import { devNull } from "node:os";
import { Writable } from "node:stream";

type Call = (...args: unknown[]) => unknown;

const STDERR = 2;
const WRITERS = ["write", "writev", "writeFile", "appendFile"];
const STDOUT_NAMES: readonly unknown[] = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];

/**
 * Keeps this thread off the process's stdin and stdout, which carry the protocol. Its streams and console go to `print`.
 * Descriptors belong to the whole process, so the functions that take one get stderr in place of stdout.
 * This guards against accidents. It is no sandbox.
 */
export function shieldStdio(print: (chunk: string | Uint8Array) => void): void {
  const stream = new Writable({
    write(chunk: Buffer, _encoding, done) {
      print(chunk);
      done();
    },
  });
  // A thread's own streams hold their text until its next turn, which a crash or a loop never reaches.
  for (const own of [process.stdout, process.stderr]) own.write = stream.write.bind(stream);
  // Bun's console writes past them.
  Object.assign(console, new Console(stream));

  for (const name of WRITERS.flatMap((name) => [name, `${name}Sync`])) rewrite(fs, name, offStdout);
  for (const name of ["open", "openSync"]) rewrite(fs, name, offStdout);
  for (const name of ["open", "writeFile", "appendFile"]) rewrite(fs.promises, name, offStdout);
  for (const name of ["readFile", "readFileSync"]) rewrite(fs, name, offStdin);
}

function rewrite(owner: object, name: string, change: (args: unknown[]) => unknown[]): void {
  const functions = owner as Record<string, Call>;
  // Unlike a wrapper, a proxy keeps what `util.promisify` looks for.
  functions[name] = new Proxy(functions[name] as Call, { apply: (call, self, args) => call.apply(self, change(args)) });
}

function offStdout([target, ...rest]: unknown[]): unknown[] {
  return [target === 1 ? STDERR : STDOUT_NAMES.includes(target) ? "/dev/stderr" : target, ...rest];
}

function offStdin([source, ...rest]: unknown[]): unknown[] {
  return [source === 0 || source === "/dev/stdin" ? devNull : source, ...rest];
}
