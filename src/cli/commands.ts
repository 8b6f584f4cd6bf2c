import type { Command } from "./command.ts";

/** Each is loaded only when it is run. */
export const COMMANDS: Record<string, { summary: string; load(): Promise<{ command: Command }> }> = {
  import: {
    summary: "Move the servers of your hosts behind the gateway, or back",
    load: () => import("./import/command.ts"),
  },
  login: { summary: "Log in to a server with OAuth", load: () => import("./login.ts") },
  logout: { summary: "Delete a server's OAuth tokens", load: () => import("./logout.ts") },
  tools: { summary: "List the tools that a host is given", load: () => import("./tools.ts") },
  discover: { summary: "Search the tools of all servers", load: () => import("./discover.ts") },
  describe: { summary: "Show a tool's whole definition", load: () => import("./describe.ts") },
  call: { summary: "Run a tool", load: () => import("./call.ts") },
  status: { summary: "Try each server, and show what is wrong", load: () => import("./status.ts") },
  logs: { summary: "Show a server's recent stderr", load: () => import("./logs.ts") },
  refresh: { summary: "Fetch the catalogs again", load: () => import("./refresh.ts") },
  stats: { summary: "Show calls and tokens saved, and suggest tools to list", load: () => import("./stats.ts") },
};
