import type { Command } from "./command.ts";

/** Each is loaded only when it is run. */
export const COMMANDS: Record<string, { summary: string; load(): Promise<{ command: Command }> }> = {
  login: { summary: "Log in to a server with OAuth", load: () => import("./login.ts") },
  logout: { summary: "Delete a server's OAuth tokens", load: () => import("./logout.ts") },
};
