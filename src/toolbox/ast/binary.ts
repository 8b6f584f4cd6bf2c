import { createRequire } from "node:module";
import { join } from "node:path";
import { packageRoot } from "../../config/paths.ts";

interface Installer {
  resolveBinaryPath(): string | null;
}

let found: string | null = null;

/** The native program in the platform's own package, which is there whether or not install scripts ran. */
export function astGrepBinary(): string {
  try {
    const installer: Installer = createRequire(join(packageRoot(), "package.json"))("@ast-grep/cli/postinstall.js");
    found ??= installer.resolveBinaryPath();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
  }
  if (found) return found;
  throw new Error(
    `The AST tools need the optional package @ast-grep/cli, which is not installed for ${process.platform} ${process.arch}. ` +
      "Install mcp-facade again with --include=optional.",
  );
}
