import { createRequire } from "node:module";
import { join } from "node:path";
import { familySync, MUSL } from "detect-libc";
import { packageRoot, runningBuild } from "../../config/paths.ts";

/** The native program in the platform's own package. `@ast-grep/cli` would only add a second copy, by an install script. */
export function astGrepBinary(): string {
  const { platform, arch } = process;
  const abi = platform === "linux" ? (familySync() === MUSL ? "-musl" : "-gnu") : platform === "win32" ? "-msvc" : "";
  const name = `@ast-grep/cli-${platform}-${arch}${abi}`;
  const path = `${name}/${platform === "win32" ? "ast-grep.exe" : "ast-grep"}`;
  try {
    return runningBuild?.astGrep(path) ?? createRequire(join(packageRoot(), "package.json")).resolve(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    throw new Error(
      `The AST tools need the optional package ${name}, which is not installed. Install mcp-facade again with --include=optional.`,
      { cause: error },
    );
  }
}
