// Child processes start from a path. Once the installed file is gone or belongs to another build, they
// get a copy, made from what this process holds open. The copies are laid out like the package.
import { existsSync, fstatSync, mkdtempSync, openSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { replaceFile } from "../../src/disk/replace.ts";
import { fingerprint } from "../../src/text/fingerprint.ts";
import { BUILDS, makeRoom } from "./home.ts";
import { BUILD_ID, launcherStart, PACK_NAME, pack, packageRoot, ROOT_NOTE, readAt, unpack } from "./pack.ts";

const LAUNCHER = "facade.cjs";

/** By their paths below node_modules. On Linux, npm may have installed one for each C library. */
const astGreps: Map<string, { file: string; descriptor: number }> = openAstGreps();
let temporary: string | undefined;

export function program(name: string): string {
  const isLauncher = name === LAUNCHER;
  const bytes = isLauncher ? readAll(pack, launcherStart()) : unpack(name);
  const installed = join(__dirname, name);
  if (holds(installed, bytes) && existsSync(join(__dirname, PACK_NAME))) return installed;
  return inCopies((folder) => {
    if (isLauncher) {
      put(join(folder, "dist", PACK_NAME), readAll(pack));
      put(join(folder, "dist", ROOT_NOTE), Buffer.from(packageRoot));
      for (const [path, { descriptor }] of astGreps) putBinary(join(folder, "node_modules", path), descriptor);
    }
    return put(join(folder, "dist", name), bytes);
  });
}

export function astGrep(path: string): string | undefined {
  const held = astGreps.get(path);
  if (!held || hasSizeOf(held.file, held.descriptor)) return held?.file;
  return inCopies((folder) => putBinary(join(folder, "node_modules", path), held.descriptor));
}

export function library(file: string): string {
  try {
    return put(join(programsFolder(), basename(file)), readFileSync(file));
  } catch {
    // The home takes no copy, or another process has just made one and loaded it.
    return file;
  }
}

function openAstGreps(): typeof astGreps {
  const { platform, arch } = process;
  const endings =
    platform === "linux"
      ? ["-gnu/ast-grep", "-musl/ast-grep"]
      : [platform === "win32" ? "-msvc/ast-grep.exe" : "/ast-grep"];
  const found: typeof astGreps = new Map();
  for (const modules of module.paths) {
    for (const ending of endings) {
      const path = `@ast-grep/cli-${platform}-${arch}${ending}`;
      const file = `${modules}/${path}`;
      try {
        if (existsSync(file)) found.set(path, { file, descriptor: openSync(file, "r") });
      } catch {
        // The tool that needs it reports the cause.
      }
    }
    if (found.size > 0) break;
  }
  return found;
}

/** Writes in the home or, if that is full or read-only, in a temporary folder that goes with this process. */
function inCopies(write: (folder: string) => string): string {
  try {
    return write(programsFolder());
  } catch {
    if (!temporary) {
      const folder = mkdtempSync(join(tmpdir(), "mcp-facade-"));
      process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
      temporary = folder;
    }
    return write(temporary);
  }
}

function programsFolder(): string {
  const folder = join(BUILDS, `${BUILD_ID}-programs-${fingerprint(packageRoot)}`);
  makeRoom(folder);
  return folder;
}

function put(file: string, bytes: Buffer): string {
  if (!holds(file, bytes)) replaceFile(file, bytes, { mode: 0o600, durable: false });
  return file;
}

/** It is too large to compare at each use, so it is known by its size. */
function putBinary(file: string, descriptor: number): string {
  if (!hasSizeOf(file, descriptor)) replaceFile(file, readAll(descriptor), { mode: 0o700, durable: false });
  return file;
}

function holds(file: string, bytes: Buffer): boolean {
  try {
    return readFileSync(file).equals(bytes);
  } catch {
    return false;
  }
}

function hasSizeOf(file: string, descriptor: number): boolean {
  return existsSync(file) && statSync(file).size === fstatSync(descriptor).size;
}

function readAll(descriptor: number, start = 0): Buffer {
  return readAt(descriptor, start, fstatSync(descriptor).size - start);
}
