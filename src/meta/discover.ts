import * as z from "zod/mini";
import type { Gateway } from "../gateway/gateway.ts";
import type { LeftOut } from "../gateway/gather.ts";
import type { Tool } from "../gateway/names.ts";
import { resolveServer, serverList } from "../gateway/resolve.ts";
import { textResult } from "../gateway/results.ts";
import type { Server } from "../gateway/server.ts";
import { coerce } from "../schema/coerce.ts";
import { type Found, search } from "../search/search.ts";
import { counted } from "../text/count.ts";
import { clipped, oneLine } from "../text/line.ts";
import { printable } from "../text/terminal.ts";
import type { Json } from "../wire/json.ts";
import { openingInstructions, wholeInstructions } from "./briefing.ts";
import { DISCOVER_PARAMETERS } from "./definitions.ts";
import { readInput } from "./input.ts";
import { listedAdvice } from "./routes.ts";
import { lineAt, type Searchable, searchableOf } from "./searchable.ts";
import { languageLines, subjectLines, weakMatchLine } from "./weak-match.ts";

export interface Hit {
  server: Server;
  tool: Tool;
}

type Source = Searchable & { server: Server };

/** A tool, by its place among those that its server permits. */
interface Position {
  source: Source;
  position: number;
}

const WAIT_MS = 10_000;
export const DEFAULT_LIMIT = 10;
const WEAK_LIMIT = 3;
const SERVERS_PER_PAGE = 100;
const NAMED_FAILURES = 5;
const CAUSE_CHARS = 300;

const USAGE = "discover({query?, server?, limit?: integer, offset?: integer})";
const inputSchema = z.strictObject({
  query: z.optional(z.string()),
  server: z.optional(z.string()),
  limit: z.optional(z.int().check(z.minimum(1))),
  offset: z.optional(z.int().check(z.minimum(0))),
});

/** The `discover` tool: a line for each tool that fits, and `#` lines for everything else. */
export async function discover(gateway: Gateway, args: Json): Promise<Json> {
  const input = readInput(inputSchema, coerce(args, DISCOVER_PARAMETERS), USAGE);
  const query = input.query?.trim() ?? "";
  const sole = gateway.single ? gateway.servers[0] : undefined;
  const only = input.server ? resolveServer(gateway, input.server.trim()) : sole;
  const servers = only ? [only] : gateway.servers;
  const leftOut = await gateway.gatherer.gather(servers, "tools", WAIT_MS, (server) => searchableOf(gateway, server));
  const sources = sourcesOf(gateway, servers);
  const { offset = 0 } = input;
  const lines: string[] = [];
  if (!query && !only) {
    const counts = new Map(sources.map(({ server, index }) => [server, index.size]));
    const line = (server: Server): string => serverLine(server, counts.get(server));
    lines.push(...page(gateway.upstreams, offset, input.limit ?? SERVERS_PER_PAGE, line));
    lines.push('# Pass "query" to search, or "server" to see the tools of one.');
  } else {
    if (!query && only && offset === 0) lines.push(...commented(wholeInstructions(only, true)));
    const { hits, total, isWeak, unmatched } = positionsOf(sources, query, offset + (input.limit ?? DEFAULT_LIMIT));
    const warns = isWeak && offset === 0 && hits.length > 0;
    const limit = input.limit ?? (warns ? WEAK_LIMIT : DEFAULT_LIMIT);
    if (warns) lines.push(weakMatchLine(unmatched));
    lines.push(...page(hits, offset, limit, (hit) => lineOf(gateway, hit), total));
    if (hits.length === 0) lines.push(nothingFound(gateway, query, only));
    lines.push(...languageLines(unmatched));
    if (warns) lines.push(...subjectLines(hits.slice(0, DEFAULT_LIMIT).map(({ source }) => source)));
    // The instructions are shown once, so they are kept for a search that finds their server.
    const best = warns ? undefined : hits[offset]?.source;
    const opening = best?.hasInstructions && openingInstructions(best.server);
    if (opening) lines.push(`# ${best.server.name} says: ${opening}`);
  }
  lines.push(...leftOutLines(leftOut, only ? [] : gateway.config.broken));
  if (!only) lines.push(...withheldLines(gateway));
  return textResult(lines.join("\n"));
}

/** The tools of all servers that fit, with their whole definitions. Unlike `discover`, it reads every catalog. */
export async function findTools(gateway: Gateway, query: string): Promise<{ hits: Hit[]; leftOut: LeftOut[] }> {
  const leftOut = await gateway.gatherer.gather(gateway.servers, "tools", WAIT_MS);
  const hits = positionsOf(sourcesOf(gateway, gateway.servers), query).hits.map(({ source: { server }, position }) => ({
    server,
    tool: server.tools?.permitted[position] as Tool,
  }));
  return { leftOut, hits };
}

function sourcesOf(gateway: Gateway, servers: readonly Server[]): Source[] {
  return servers.flatMap((server) => {
    const searchable = searchableOf(gateway, server);
    return searchable ? { ...searchable, server } : [];
  });
}

/** The matches up to the limit, best first; with no query, every tool. */
function positionsOf(sources: Source[], query: string, limit?: number): Omit<Found, "matches"> & { hits: Position[] } {
  if (!query) {
    const hits = sources.flatMap((source) =>
      Array.from({ length: source.index.size }, (_, position) => ({ source, position })),
    );
    return { hits, total: hits.length, isWeak: false, unmatched: [] };
  }
  const indexes = sources.map(({ server, index }) => ({
    server: server.name,
    description: server.config.description,
    builtIn: server.builtIn !== undefined,
    index,
  }));
  const { matches, ...verdict } = search(indexes, query, limit);
  return { ...verdict, hits: matches.map(({ source, position }) => ({ source: sources[source] as Source, position })) };
}

function page<Item>(
  items: readonly Item[],
  offset: number,
  limit: number,
  line: (item: Item) => string,
  total = items.length,
): string[] {
  const lines = items.slice(offset, offset + limit).map(line);
  const more = total - offset - limit;
  if (more > 0) lines.push(`# ${more} more: pass offset ${offset + limit}.`);
  if (lines.length === 0 && total > 0) lines.push(`# There are only ${total}: pass a smaller offset.`);
  return lines;
}

function lineOf(gateway: Gateway, { source: { server, index }, position }: Position): string {
  const line = lineAt(gateway, server, index, position);
  const tool = server.config.used.length > 0 && server.tools?.permitted[position];
  const advice = tool && listedAdvice(server, tool.name);
  return advice ? `${line} [${advice}]` : line;
}

function serverLine({ name, config }: Server, count: number | undefined): string {
  const size = count === undefined ? "" : `: ${counted(count, "tool")}`;
  return `# ${name}${size}${config.description ? ` — ${oneLine(config.description)}` : ""}`;
}

function nothingFound(gateway: Gateway, query: string, only: Server | undefined): string {
  if (!query) return `# ${only?.name} has no tools to offer.`;
  const scope = only && !gateway.single ? ` on ${only.name}` : "";
  return `# No tool matches "${clipped(oneLine(query), 100)}"${scope}. Try other words, or omit the query to browse. ${serverList(gateway)}`;
}

function leftOutLines(leftOut: LeftOut[], broken: { name: string; problem: string }[]): string[] {
  const down = [
    ...leftOut.flatMap(({ server, failure }) => (failure ? [{ name: server.name, problem: failure }] : [])),
    ...broken.map(({ name, problem }) => ({ name, problem: `its config is wrong: ${problem}` })),
  ];
  const lines = down
    .slice(0, NAMED_FAILURES)
    .map(({ name, problem }) => `# ${name} is down, and was left out: ${bothEnds(oneLine(problem))}`);
  const others = down.slice(NAMED_FAILURES).map(({ name }) => name);
  if (others.length > 0) lines.push(`# Also down (pass "server" for the cause): ${others.join(", ")}`);
  const loading = leftOut.filter(({ failure }) => !failure).map(({ server }) => server.name);
  if (loading.length > 0) lines.push(`# Still loading, so left out (ask again shortly): ${loading.join(", ")}`);
  return lines;
}

function withheldLines({ config }: Gateway): string[] {
  const withheld = config.withheld.filter(({ state }) => state !== "disabled");
  const lines = withheld.slice(0, NAMED_FAILURES).map(({ name, reason }) => `# ${name} ${oneLine(reason)}`);
  const more = withheld.length - lines.length;
  return more > 0 ? [...lines, `# ${more} more are untrusted or hidden.`] : lines;
}

/** A failure opens with what happened, and ends with the server's last words. */
function bothEnds(cause: string): string {
  return cause.length <= 2 * CAUSE_CHARS ? cause : `${cause.slice(0, CAUSE_CHARS)} … ${cause.slice(-CAUSE_CHARS)}`;
}

function commented(text: string | undefined): string[] {
  const lines = printable(text ?? "").split(/[\n\u2028\u2029]/);
  return lines.filter((line) => line.trim()).map((line) => `# ${line}`);
}
