import type { Withheld } from "../config/types.ts";
import { pendingChanges } from "../gateway/changes/judge.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import { counted } from "../text/count.ts";
import { userOption } from "../text/shell.ts";
import { printable } from "../text/terminal.ts";
import { usedTools } from "./listing.ts";
import { approximately, toolTokens } from "./tokens.ts";

/** `ready`: not running, with its catalog known. `untried`: not running, with none. `broken`: its entry is wrong. */
export type ServerState = "running" | "starting" | "ready" | "untried" | "failed" | "broken" | Withheld["state"];

export interface ServerStatus {
  name: string;
  state: ServerState;
  /** How many tools the config permits. This and the next four are absent while no catalog is known. */
  tools?: number;
  /** How many of them are in `tools/list`. */
  listed?: number;
  /** About what its tools would cost with no gateway. */
  tokens?: number;
  /** About what its listed tools cost. */
  listedTokens?: number;
  cacheAgeMs?: number;
  /** Why it is failed or broken. */
  cause?: string;
  /** Why the project keeps it from being served, and what to do. */
  advice?: string;
  notSharedBecause?: string;
  pin?: string;
  /** What `update` would pin, where that has been looked up and differs. */
  newest?: string;
  /** How many changes to its tools wait for `review`, in any project. */
  unreviewed?: number;
  /** The user of `serve` whose changes those are. */
  user?: string;
  /** Names and globs in its settings that match no tool. */
  mistakes: string[];
}

const AGES = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

/** Every entry of the config as it stands. Starts nothing. */
export function serverStatuses(gateway: Gateway, statusFor: typeof statusOf = statusOf): ServerStatus[] {
  const { upstreams, config } = gateway;
  return [
    ...upstreams.map((server) => statusFor(gateway, server)),
    ...config.broken.map(
      ({ name, problem }): ServerStatus => ({ name, state: "broken", cause: problem, mistakes: [] }),
    ),
    ...config.disabled.map((name): ServerStatus => ({ name, state: "disabled", mistakes: [] })),
    ...config.withheld.map(({ name, state, reason }) => ({ name, state, advice: `It ${reason}`, mistakes: [] })),
  ];
}

/** A line for each server, with its problems indented below it. */
export function renderStatuses(statuses: ServerStatus[]): string {
  const lines = statuses.flatMap((status) => {
    const { name, state, tools, listed, tokens = 0, cacheAgeMs = 0 } = status;
    const catalog = `, ${tools} tools (${listed} listed), ${approximately(tokens)} tokens, fetched ${ago(cacheAgeMs)}`;
    return [
      `${name}: ${state}${tools === undefined ? "" : catalog}`,
      ...problemLines(status).map((line) => `  ${line}`),
    ];
  });
  return printable(lines.join("\n")) || "No server is configured.";
}

export function changedTools(count: number, user?: string): string {
  return `its tools have changed (${counted(count, "change")}): see "mcp-facade review${userOption(user)}"`;
}

export function problemLines(status: ServerStatus): string[] {
  const { cause, advice, notSharedBecause, unreviewed, pin, newest, mistakes } = status;
  const remarks = [
    advice,
    unreviewed && changedTools(unreviewed, status.user),
    notSharedBecause && `not shared: ${notSharedBecause}`,
    newest && `Its pin, ${pin}, is old. "mcp-facade update" moves it to ${newest}.`,
  ];
  return [...(cause?.split("\n") ?? []), ...remarks.flatMap((remark) => remark || []), ...mistakes];
}

export function ago(ms: number): string {
  const [unit, size] = AGES.find(([, size]) => ms >= size) ?? [];
  return size ? `${Math.floor(ms / size)} ${unit} ago` : "just now";
}

export function statusOf(gateway: Gateway, server: Server): ServerStatus {
  server.revalidate();
  const { name, tools, failure } = server;
  const status: ServerStatus = { name, state: stateOf(server), ...(failure && { cause: failure }), mistakes: [] };
  if (server.instance?.noBroker) status.notSharedBecause = server.instance.noBroker;
  if (server.config.pin) status.pin = server.config.pin;
  const unreviewed = server.changes ? pendingChanges(server.changes.files).length : 0;
  if (unreviewed > 0) status.unreviewed = unreviewed;
  const user = unreviewed > 0 ? server.lease?.launch.origin.user : undefined;
  if (user !== undefined) status.user = user;
  if (!tools) return status;
  const listed = usedTools(server, tools);
  return {
    ...status,
    tools: tools.permitted.length,
    listed: listed.length,
    tokens: toolTokens(tools.permittedDefinitions),
    listedTokens: toolTokens(listed),
    cacheAgeMs: Math.max(0, Date.now() - (server.lease?.known("tools")?.fetchedAt ?? 0)),
    mistakes: gateway.unmatchedGlobs(server),
  };
}

function stateOf({ instance, tools, failure }: Server): ServerState {
  if (instance?.link.starting) return "starting";
  if (failure !== undefined) return "failed";
  if (instance?.link.running) return "running";
  return tools ? "ready" : "untried";
}
