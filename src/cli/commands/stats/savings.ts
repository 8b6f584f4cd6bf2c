import type { Gateway } from "../../../gateway/gateway.ts";
import { HOSTS } from "../../../import/hosts.ts";
import { metaTools } from "../../../meta/definitions.ts";
import { statusOf } from "../../../meta/status.ts";
import { approximately, toolTokens } from "../../../meta/tokens.ts";
import { print, printTable, styled } from "../../terminal/output.ts";

/** Estimated tokens of tool definitions that a host is given, without the gateway and with it. */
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

export function printSavings({ before, after, servers, uncounted }: Savings, profile: string | undefined): void {
  const searching = HOSTS.filter(({ hasToolSearch }) => hasToolSearch);
  const host = searching.find(({ id }) => id === profile);
  if (host) {
    print('\nA server takes no memory until it is needed. "mcp-facade ps" shows those that run.');
    print(`${host.title} keeps tools behind a search of its own, so the tokens that it saves depend on the task.`);
    return;
  }
  print(styled("bold", "\nTokens of tool definitions kept from the host"));
  const most = Math.max(1, ...servers.map((server) => server.before - server.after));
  const rows = servers.map((server) => {
    const saved = Math.max(0, server.before - server.after);
    const bar = "█".repeat(Math.ceil((BAR_WIDTH * saved) / most));
    return [`  ${server.name}`, approximately(saved), styled("green", bar)];
  });
  printTable([], rows, [1]);
  if (servers.length > 0) {
    const share = before > after ? `: ${Math.floor((100 * (before - after)) / before)}% less` : "";
    print(`${approximately(before)} without the gateway, ${approximately(after)} with it${share}.`);
    const titles = searching.map(({ title }) => title).join(" and ");
    print(styled("dim", `${titles} keep tools behind a search of their own, and save far less in each request.`));
  }
  if (uncounted.length > 0) print(styled("dim", `Not counted until "mcp-facade refresh": ${uncounted.join(", ")}`));
}
