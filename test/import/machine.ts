import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { makeOrigin } from "../../src/config/origin.ts";
import { selectConfig } from "../../src/config/select.ts";
import { takeOption } from "../../src/config/self-entry.ts";
import { run } from "../support/host.ts";
import { sandbox, tool } from "../support/sandbox.ts";

const APPLICATIONS = { darwin: "Library/Application Support", win32: "AppData/Roaming" }[process.platform] ?? ".config";

export const FILES = {
  "claude-code": ".claude.json",
  "claude-desktop": `${APPLICATIONS}/Claude/claude_desktop_config.json`,
  cursor: ".cursor/mcp.json",
  vscode: `${APPLICATIONS}/Code/User/mcp.json`,
  codex: ".codex/config.toml",
  gemini: ".gemini/settings.json",
  windsurf: ".codeium/windsurf/mcp_config.json",
  zed: `${process.platform === "win32" ? APPLICATIONS : ".config"}/zed/settings.json`,
  omp: ".omp/agent/mcp.json",
  opencode: ".config/opencode/opencode.jsonc",
};

export const TOKEN = "ghp_4fJ9xQ2mZ7rT1vB8nK3wL6yH0cD5sA";

/** A user's home with hosts in it, and the command run there. */
export function machine() {
  const box = sandbox();
  const read = (name) => readFileSync(join(box.dir, name), "utf8");
  const json = (name) => parse(read(name).replace(/^\uFEFF/, ""));
  const command = async (args, env = {}) => {
    const result = await run(box, ["import", "--json", ...args], { env });
    return { ...result, report: JSON.parse(result.stdout) };
  };
  return {
    ...box,
    origin: (cwd = box.dir) => makeOrigin({ cwd, env: { ...box.env }, userHome: box.dir, warn: () => {} }),
    read,
    json,
    has: (name) => existsSync(join(box.dir, name)),
    config: () => json("facade-home/facade.servers.json"),
    /** The servers that a host's gateway has, by the options in its entry. */
    served(file, name = "facade") {
      const { mcpServers, mcp_servers } = file.endsWith(".toml") ? parseToml(read(file)) : json(file);
      const { args } = (mcpServers ?? mcp_servers)[name];
      const [profile, only] = ["--profile", "--only"].map((option) => takeOption(args, option).value);
      return selectConfig({ profile, only }, this.origin())
        .servers.map((server) => server.name)
        .join(",");
    },
    server: (options = {}) =>
      box.mock({ tools: ["env", "echo", "count"].map((name) => tool(name)), ...options }).upstream,
    plan: (...args) => command(args),
    import: (args = [], env = {}) => command(["--yes", ...args], env),
    undo: (...args) => command(["--yes", "--undo", ...args]),
    /** Every file's text, but for what the mocks write. */
    snapshot: () =>
      Object.fromEntries(
        readdirSync(box.dir, { recursive: true })
          .filter((name) => !name.startsWith("mock-") && statSync(join(box.dir, name)).isFile())
          .map((name) => [name, read(name)]),
      ),
  };
}

/** By name, why each server of a report stays. */
export function reasons({ hosts }) {
  return Object.fromEntries(hosts.flatMap(({ stays }) => stays.map(({ name, reason }) => [name, reason])));
}

export function moved({ hosts }) {
  return hosts.flatMap(({ moves }) => moves.map(({ as }) => as));
}
