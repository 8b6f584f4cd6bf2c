import { join } from "node:path";
import type { Connection, Program, ToolCall } from "./connection.ts";
import { ECHO_SERVER, FACADE, type Home, ROOT, SDK_GATEWAY } from "./home.ts";
import { describePeers, peers, versionAt } from "./peers.ts";

type Configured = Pick<Home, "node" | "config" | "usedTools">;

/** One way for a host to reach the echo server. */
export interface Contender {
  name: string;
  program: Program;
  /** The request that runs a tool of the echo server, or of another. */
  toolCall(tool: string, args: Record<string, unknown>, server?: string): ToolCall;
  /** The fewest tools that a right `tools/list` holds. */
  listsAtLeast: number;
  /** It claims to list and search without starting an upstream, and is held to that. */
  lazy?: boolean;
  /** It is other people's code: its failure shows in the table, where ours ends the run. */
  foreign?: boolean;
  searchCall?(query: string): ToolCall;
  /** What it needs between the list and the first call of these tools. */
  prepare?(connection: Connection, server: string, tools: string[]): Promise<void>;
  /** A checked small call, for one that has no echo server behind it. */
  smallCall?(connection: Connection): Promise<void>;
}

export const plainCall: Contender["toolCall"] = (tool, args) => ({ name: tool, arguments: args });

const prefixedCall: Contender["toolCall"] = (tool, args, server = "echo") => plainCall(`${server}__${tool}`, args);

/** The direct connection comes first: ratios are to it. */
export function contenders(home: Home): Contender[] {
  const echo = home.node(ECHO_SERVER);
  return [
    direct(home),
    {
      name: "Minimal byte relay",
      program: home.node("bench/programs/byte-relay.cjs", echo.command, ...echo.args),
      toolCall: plainCall,
      listsAtLeast: 1,
      lazy: true,
    },
    facade(home),
    sdkGateway(home),
    ...peers(home),
  ];
}

export function direct(home: Home): Contender {
  return { name: "Direct", program: home.node(ECHO_SERVER), toolCall: plainCall, listsAtLeast: 1 };
}

export function sdkGateway(home: Configured): Contender {
  return {
    name: "Lazy SDK gateway",
    program: home.node(SDK_GATEWAY, home.config),
    toolCall: prefixedCall,
    listsAtLeast: home.usedTools,
    lazy: true,
    foreign: true,
  };
}

export function facade(home: Configured, config = home.config, entry = "echo"): Contender {
  return {
    name: "mcp-facade",
    program: home.node(FACADE, "--config", config),
    toolCall: (tool, args, server = entry) => prefixedCall(tool, args, server),
    listsAtLeast: home.usedTools + 3,
    lazy: true,
    searchCall: (query) => plainCall("discover", { query }),
  };
}

export function describeContenders(): string {
  const sdk = versionAt(join(ROOT, "node_modules/@modelcontextprotocol/sdk"));
  return `The lazy SDK gateway is on @modelcontextprotocol/sdk ${sdk}. ${describePeers()}`;
}
