import { readFileSync } from "node:fs";
import type { Connection, Program, ToolCall } from "./connection.ts";
import { ECHO_SERVER, FACADE, type Home } from "./home.ts";

/** One way for a host to reach the echo server. */
export interface Contender {
  name: string;
  program: Program;
  /** The request that runs one of the echo server's tools. */
  toolCall(tool: string, args: Record<string, unknown>): ToolCall;
  /** The fewest tools that a right `tools/list` holds. */
  listsAtLeast: number;
  /** It claims to list and search without starting an upstream, and is held to that. */
  lazy?: boolean;
  searchCall?(query: string): ToolCall;
}

/** The direct connection comes first: ratios are to it. */
export function contenders(home: Home): Contender[] {
  const plain: Contender["toolCall"] = (tool, args) => ({ name: tool, arguments: args });
  const prefixed: Contender["toolCall"] = (tool, args) => plain(`echo__${tool}`, args);
  const echo = home.node(ECHO_SERVER);
  return [
    { name: "Direct", program: echo, toolCall: plain, listsAtLeast: 1 },
    {
      name: "Minimal byte relay",
      program: home.node("bench/programs/byte-relay.cjs", echo.command, ...echo.args),
      toolCall: plain,
      listsAtLeast: 1,
      lazy: true,
    },
    {
      name: "mcp-facade",
      program: home.node(FACADE, "--config", home.config),
      toolCall: prefixed,
      listsAtLeast: home.usedTools + 3,
      lazy: true,
      searchCall: (query) => plain("discover", { query }),
    },
    {
      name: "SDK baseline relay",
      program: home.node("bench/programs/sdk-relay.mjs", home.config),
      toolCall: prefixed,
      listsAtLeast: home.usedTools,
    },
  ];
}

export function describeContenders(): string {
  const manifest = new URL("../../node_modules/@modelcontextprotocol/sdk/package.json", import.meta.url);
  const { version } = JSON.parse(readFileSync(manifest, "utf8"));
  return [
    "Direct is a bare Node echo server, and ratios are to it.",
    "The minimal byte relay pipes to that server unread: the floor for a gateway on Node.",
    `The SDK baseline relay is a Server and Clients of @modelcontextprotocol/sdk ${version}, and starts every upstream.`,
  ].join(" ");
}

export async function checkedList(contender: Contender, connection: Connection): Promise<void> {
  const names = await connection.listTools();
  if (names.length < contender.listsAtLeast) throw new Error(`${contender.name} listed only: ${names.join(", ")}`);
}

export async function checkedEcho(contender: Contender, connection: Connection, text: string): Promise<void> {
  const answer = await connection.call(contender.toolCall("echo", { text }));
  if (answer !== text) throw new Error(`${contender.name} echoed "${text}" as "${answer}"`);
}
