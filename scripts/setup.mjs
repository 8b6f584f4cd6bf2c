// `npm run setup` installs a copy of this clone's package globally. Its arguments, such as --prefix, go to npm.
// `npm install -g .` would only link to the clone. This is plain JavaScript, as nothing may be installed yet.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const flags = ["--global", ...process.argv.slice(2)];

try {
  if (!process.env.npm_execpath) throw new Error("Run this through npm: npm run setup");
  refuseToLoseConfig(join(npm(["root", ...flags]).trim(), "mcp-facade"));
  await import("./ready.mjs");
  installCopy();
  console.log(`
mcp-facade is installed, and no longer needs this clone.
The first time, run "mcp-facade import". After an upgrade, run "mcp-facade doctor --fix".`);
} catch (error) {
  console.error(`\nmcp-facade was not installed. ${error.message}`);
  process.exitCode = 1;
}

/** A config may lie in a package's own folder. The copy would not find the clone's, and npm would delete the other. */
function refuseToLoseConfig(installed) {
  const config = [root, installed]
    .flatMap((folder) => [join(folder, "config/facade.servers.json"), join(folder, "facade.servers.json")])
    .find(existsSync);
  if (!config) return;
  throw new Error(`Your config is ${config}, where the new copy would not find it.
Move it into the gateway's home, ~/.omp/agent/mcp-facade unless MCP_FACADE_HOME is set, and run this again.
Relative paths in it start at its folder. If a host names it with --config, change that path too.`);
}

function installCopy() {
  const folder = mkdtempSync(join(tmpdir(), "mcp-facade-"));
  try {
    npm(["pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder, root]);
    npm(["install", ...flags, "--ignore-scripts", "--no-audit", "--no-fund", join(folder, readdirSync(folder)[0])]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function npm(args) {
  const options = { cwd: root, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  return execFileSync(process.execPath, [process.env.npm_execpath, ...args], options);
}
