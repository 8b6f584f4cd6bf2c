import type { Gateway } from "../../../gateway/gateway.ts";
import { metaTools } from "../../../meta/definitions.ts";
import { statusOf } from "../../../meta/status.ts";
import { approximately, toolTokens } from "../../../meta/tokens.ts";
import { print, printTable, styled } from "../../terminal/output.ts";

/** Estimated tokens of tool definitions in each request to the model, without the gateway and with it. */
export interface Savings {
  before: number;
  /** Includes the gateway's own tools. */
  after: number;
  servers: { name: string; before: number; after: number }[];
  /** The servers that are not counted, since no catalog of theirs is known. */
  uncounted: string[];
}

const BAR_WIDTH = 30;

export function savingsOf(gateway: Gateway): Savings {
  const savings: Savings = { before: 0, after: toolTokens(metaTools(gateway)), servers: [], uncounted: [] };
  for (const server of gateway.servers) {
    const { name, tokens: before, listedTokens: after = 0 } = statusOf(gateway, server);
    savings.after += after;
    if (server.builtIn) continue;
    savings.before += before ?? 0;
    if (before === undefined) savings.uncounted.push(name);
    else savings.servers.push({ name, before, after });
  }
  savings.servers.sort((a, b) => b.before - b.after - (a.before - a.after));
  return savings;
}

export function printSavings({ before, after, servers, uncounted }: Savings): void {
  print(styled("bold", "\nTokens saved in each request"));
  const most = Math.max(1, ...servers.map((server) => server.before - server.after));
  const rows = servers.map((server) => {
    const saved = Math.max(0, server.before - server.after);
    const bar = "█".repeat(Math.ceil((BAR_WIDTH * saved) / most));
    return [`  ${server.name}`, approximately(saved), styled("green", bar)];
  });
  printTable([], rows, [1]);
  if (servers.length > 0) {
    const share = before > after ? `: ${Math.floor((100 * (before - after)) / before)}% saved` : "";
    print(`${approximately(before)} without the gateway, ${approximately(after)} with it${share}.`);
  }
  if (uncounted.length > 0) print(styled("dim", `Not counted until "mcp-facade refresh": ${uncounted.join(", ")}`));
}
