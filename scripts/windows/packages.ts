import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The native parts that vitest and the gateway need on Windows, and that npm installs only there. */
const NAMES = ["@rolldown/binding-win32-x64-msvc", "@ast-grep/cli-win32-x64-msvc", "@koromix/koffi-win32-x64"];
/** The programs that tests start from node_modules/.bin, where Windows has a shim in place of a link. */
const PROGRAMS = ["tsc", "typescript-language-server"];

export function addShims(root: string): void {
  for (const program of PROGRAMS.map((name) => join(root, "node_modules/.bin", name))) {
    const script = readlinkSync(program).replaceAll("/", "\\");
    writeFileSync(`${program}.cmd`, `@ECHO off\r\n"node" "%~dp0${script}" %*\r\n`);
  }
}

/** Puts those native parts in the checkout's node_modules, as the lock file has them. */
export function addWindowsPackages(root: string): void {
  const read = (path: string) => JSON.parse(readFileSync(join(root, path), "utf8"));
  const locked: Record<string, { version: string }> = read("package-lock.json").packages;
  const versionOf = (name: string): string | undefined => locked[`node_modules/${name}`]?.version;
  const missing = NAMES.filter((name) => {
    const manifest = `node_modules/${name}/package.json`;
    return !existsSync(join(root, manifest)) || read(manifest).version !== versionOf(name);
  });
  if (missing.length === 0) return;

  const folder = mkdtempSync(join(tmpdir(), "mcp-facade-packages-"));
  try {
    const optionalDependencies = Object.fromEntries(missing.map((name) => [name, versionOf(name)]));
    writeFileSync(join(folder, "package.json"), JSON.stringify({ optionalDependencies }));
    const options = ["--os=win32", "--cpu=x64", "--ignore-scripts", "--no-audit", "--no-fund", `--prefix=${folder}`];
    execFileSync("npm", ["install", ...options], { cwd: folder, stdio: "inherit" });
    for (const name of missing) {
      rmSync(join(root, "node_modules", name), { recursive: true, force: true });
      cpSync(join(folder, "node_modules", name), join(root, "node_modules", name), { recursive: true });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
