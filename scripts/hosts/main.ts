// Installs real Claude Code and Codex in a temp folder, then has them use the gateway where only loopback exists.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { SERVER_PACKAGES } from "./tasks/servers.ts";

const PARTS: Record<string, string> = {
  trials: "trials.ts",
  approvals: "tasks/approvals.ts",
  tokens: "tasks/tokens.ts",
};
const PACKAGES: string[] = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", ...SERVER_PACKAGES];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    /** A folder whose node_modules already holds both hosts and the servers, in any version. */
    installed: { type: "string" },
    /** Leaves the homes, the models' requests and the wire logs for a look. */
    keep: { type: "boolean" },
  },
});
const parts: string[] = (positionals.length > 0 ? positionals : Object.keys(PARTS)).map((name) => {
  const file = PARTS[name];
  if (!file) throw new Error(`No such part: ${name}. The parts are: ${Object.keys(PARTS).join(", ")}.`);
  return join(import.meta.dirname, file);
});
if (process.platform !== "linux") throw new Error("This check needs Linux, for its network namespace and /proc.");

const scratch: string = realpathSync(mkdtempSync(join(tmpdir(), "facade-hosts-")));
try {
  if (!values.installed) {
    const flags = ["--prefix", scratch, "--ignore-scripts", "--no-audit", "--no-fund"];
    execFileSync("npm", ["install", ...flags, ...PACKAGES], { stdio: "inherit" });
  }
  const modules = resolve(values.installed ?? scratch, "node_modules");
  const offline = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, HOME: scratch };
  for (const part of parts) {
    const command = [process.execPath, ...process.execArgv, part, modules, scratch];
    const { status, error } = spawnSync("unshare", [...offline, ...command], { stdio: "inherit", env });
    if (error) throw error;
    if (status !== 0) process.exitCode = 1;
  }
} finally {
  if (values.keep) console.log(`Kept ${scratch}`);
  else rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
