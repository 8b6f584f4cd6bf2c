import type { Command } from "./command.ts";

/** Each is loaded only when it is run. */
export const COMMANDS: Record<string, { summary: string; load(): Promise<{ command: Command }> }> = {
  import: {
    summary: "Move the servers of your hosts behind the gateway, or back",
    load: () => import("./commands/import.ts"),
  },
  login: { summary: "Log in to a server with OAuth", load: () => import("./commands/login.ts") },
  logout: { summary: "Delete a server's OAuth tokens", load: () => import("./commands/logout.ts") },
  tools: { summary: "List the tools that a host is given", load: () => import("./commands/tools.ts") },
  discover: { summary: "Search the tools of all servers", load: () => import("./commands/discover.ts") },
  describe: { summary: "Show a tool's whole definition", load: () => import("./commands/describe.ts") },
  call: { summary: "Run a tool", load: () => import("./commands/call.ts") },
  status: { summary: "Try each server, and show what is wrong", load: () => import("./commands/status.ts") },
  logs: { summary: "Show a server's recent stderr", load: () => import("./commands/logs.ts") },
  refresh: { summary: "Fetch the catalogs again", load: () => import("./commands/refresh.ts") },
  stats: {
    summary: "Show calls and tokens saved, and suggest tools to list",
    load: () => import("./commands/stats.ts"),
  },
};
