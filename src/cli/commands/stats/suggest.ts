import type { Gateway } from "../../../gateway/gateway.ts";
import type { Server } from "../../../gateway/server.ts";
import type { ToolUsage } from "../../../home/usage-files.ts";
import { listedTool } from "../../../meta/compress.ts";
import { toolTokens } from "../../../meta/tokens.ts";

/** Tools to add to one server's `used`. */
export interface Suggestion {
  server: Server;
  tools: string[];
  /** About what listing them costs. */
  tokens: number;
}

export const MIN_CALLS = 5;
/** Over all servers, since each listed tool is paid for in every request. */
const MAX_TOOLS = 10;
const RECENT_MS = 30 * 24 * 60 * 60 * 1000;

/** The tools that have worked most often, are still in use and allowed, and are not listed yet. */
export function suggestUsed(gateway: Gateway, usage: ToolUsage[]): Suggestion[] {
  // Tools that are listed already still count among the best ten, or each run would suggest the next ten.
  const best = usage
    .filter((each) => successes(each) >= MIN_CALLS && Date.now() - each.lastAt < RECENT_MS)
    // In `used` such a name would be a glob.
    .filter(({ tool }) => !/[*?]/.test(tool))
    .sort((a, b) => successes(b) - successes(a))
    .flatMap(
      ({ server, tool }) => gateway.server(server)?.tools?.permitted.find(({ item }) => item.name === tool) ?? [],
    )
    .slice(0, MAX_TOOLS);
  // The entries of a project's file are the team's, and an edit would end the trust in them.
  const own = gateway.servers.filter(({ config }) => config.file === gateway.config.file);
  return own.flatMap((server) => {
    const { permitted = [], used = [] } = server.tools ?? {};
    const missing = best.filter((tool) => permitted.includes(tool) && !used.includes(tool));
    const options = { compress: server.config.compress, outputSchema: false };
    const tokens = toolTokens(
      missing.map(({ item, listedName }) => listedTool(item, { name: listedName, ...options })),
    );
    return missing.length > 0 ? { server, tools: missing.map(({ item }) => item.name), tokens } : [];
  });
}

function successes({ calls, errors }: ToolUsage): number {
  return calls - errors;
}
