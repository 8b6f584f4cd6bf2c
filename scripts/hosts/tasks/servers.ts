import { join } from "node:path";
import type { Program } from "../host.ts";

interface RealServer {
  package: string;
  /** Its program in `node_modules/.bin`. */
  bin: string;
  args?: string[];
  env?: Record<string, string>;
}

/** Ten servers that many people use. Those that a task calls over HTTP are pointed at `api`. */
function tenServers(project: string, api: string): Record<string, RealServer> {
  const official = (name: string, version: string): RealServer => ({
    package: `@modelcontextprotocol/server-${name}@${version}`,
    bin: `mcp-server-${name}`,
  });
  return {
    filesystem: { ...official("filesystem", "2026.8.31"), args: [project] },
    memory: { ...official("memory", "2026.8.31"), env: { MEMORY_FILE_PATH: join(project, "memory.jsonl") } },
    thinking: official("sequential-thinking", "2026.8.31"),
    github: official("github", "2025.4.8"),
    slack: { ...official("slack", "2025.4.25"), env: { SLACK_BOT_TOKEN: "dummy", SLACK_TEAM_ID: "dummy" } },
    playwright: { package: "@playwright/mcp@0.0.83", bin: "playwright-mcp" },
    devtools: {
      package: "chrome-devtools-mcp@1.11.0",
      bin: "chrome-devtools-mcp",
      args: ["--no-usage-statistics"],
      env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" },
    },
    context7: { package: "@upstash/context7-mcp@4.1.1", bin: "context7-mcp", env: { CONTEXT7_API_URL: api } },
    notion: { package: "@notionhq/notion-mcp-server@2.5.2", bin: "notion-mcp-server", env: { BASE_URL: api } },
    firecrawl: { package: "firecrawl-mcp@3.26.0", bin: "firecrawl-mcp", env: { FIRECRAWL_API_URL: api } },
  };
}

export const SERVER_PACKAGES: string[] = Object.values(tenServers("", "")).map((server) => server.package);

/** The ten servers as entries of a host's config. */
export function serverEntries(modules: string, project: string, api: string): Record<string, Program> {
  const entries = Object.entries(tenServers(project, api)).map(([name, { bin, args = [], env = {} }]) => [
    name,
    { command: process.execPath, args: [join(modules, ".bin", bin), ...args], env },
  ]);
  return Object.fromEntries(entries);
}
