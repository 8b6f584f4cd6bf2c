import * as z from "zod/mini";
import type { Absence } from "../gateway/catalog/gather.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { resolveServer, serverList } from "../gateway/resolve.ts";
import { textResult } from "../gateway/results.ts";
import type { Server } from "../gateway/server.ts";
import type { Tool } from "../gateway/toolset.ts";
import { coerce } from "../schema/coerce.ts";
import type { Json } from "../wire/json.ts";
import { printable } from "../wire/log.ts";
import { clipped, oneLine } from "../wire/text.ts";
import { openingInstructions, wholeInstructions } from "./briefing.ts";
import { DISCOVER_PARAMETERS } from "./definitions.ts";
import { READ_TOOL } from "./facade/definitions.ts";
import { hitLine } from "./hit-line.ts";
import { readInput } from "./input.ts";
import { search } from "./search/search.ts";

export interface Hit {
  server: Server;
  tool: Tool;
}

export interface Discovery {
  /** Every match, best first; with no query, every tool. */
  hits: Hit[];
  absences: Absence[];
}

const WAIT_MS = 10_000;
export const DEFAULT_LIMIT = 10;
const SERVERS_A_PAGE = 100;
const NAMED_FAILURES = 5;
const CAUSE_CHARS = 300;

const inputSchema = z.strictObject({
  query: z.optional(z.string()),
  server: z.optional(z.string()),
  limit: z.optional(z.int().check(z.minimum(1))),
  offset: z.optional(z.int().check(z.minimum(0))),
});

/** The `discover` tool: a line for each tool that fits, and `#` lines for everything else. */
export async function discover(gateway: Gateway, args: Json): Promise<Json> {
  const input = readInput(
    inputSchema,
    coerce(args, DISCOVER_PARAMETERS),
    "discover({query?, server?, limit?: integer, offset?: integer})",
  );
  const query = input.query?.trim() ?? "";
  const only = input.server
    ? resolveServer(gateway, input.server.trim())
    : gateway.single
      ? gateway.servers[0]
      : undefined;
  const { hits, absences } = await findTools(gateway, query, only);
  const { offset = 0 } = input;
  const canRead = !gateway.single && gateway.builtIn.tools?.used.some((tool) => tool.name === READ_TOOL);
  const lines: string[] = [];
  if (!query && !only) {
    lines.push(...page(gateway.upstreams, offset, input.limit ?? SERVERS_A_PAGE, serverLine));
    lines.push('# Pass "query" to search, or "server" to see the tools of one.');
  } else {
    if (!query && only && offset === 0) lines.push(...commented(wholeInstructions(only, true)));
    lines.push(
      ...page(hits, offset, input.limit ?? DEFAULT_LIMIT, ({ server, tool }) =>
        hitLine(tool.name, tool.item, canRead && server.tools?.policy.isReadOnly(tool) ? ["read"] : []),
      ),
    );
    if (hits.length === 0) lines.push(nothingFound(gateway, query, only));
    const best = hits[offset]?.server;
    const opening = best && openingInstructions(best);
    if (opening) lines.push(`# ${best.name} says: ${opening}`);
  }
  lines.push(...absenceLines(absences, only ? [] : gateway.config.broken));
  return textResult(lines.join("\n"));
}

/** Searches one server or all of them, fetching the catalogs that are missing. */
export async function findTools(gateway: Gateway, query: string, only?: Server): Promise<Discovery> {
  const servers = only ? [only] : gateway.servers;
  const absences = await gateway.gatherer.gather(servers, "tools", WAIT_MS);
  const known = servers.flatMap((server) => {
    const { tools } = server;
    return tools ? [{ server, tools }] : [];
  });
  if (!query)
    return { absences, hits: known.flatMap(({ server, tools }) => tools.permitted.map((tool) => ({ server, tool }))) };
  const sources = known.map(({ server, tools }) => ({
    server: server.name,
    description: server.config.description,
    tools: tools.permittedDefinitions,
  }));
  const byName = new Map(known.map((entry) => [entry.server.name, entry]));
  const hits = search(sources, query).flatMap((match) => {
    const entry = byName.get(match.server);
    return entry ? [{ server: entry.server, tool: entry.tools.named(match.tool) }] : [];
  });
  return { absences, hits };
}

function page<Item>(items: readonly Item[], offset: number, limit: number, line: (item: Item) => string): string[] {
  const lines = items.slice(offset, offset + limit).map(line);
  const more = items.length - offset - limit;
  if (more > 0) lines.push(`# ${more} more: pass offset ${offset + limit}.`);
  if (lines.length === 0 && items.length > 0) lines.push(`# There are only ${items.length}: pass a smaller offset.`);
  return lines;
}

function serverLine({ name, tools, config }: Server): string {
  const count = tools?.permitted.length;
  const size = count === undefined ? "" : `: ${count} ${count === 1 ? "tool" : "tools"}`;
  return `# ${name}${size}${config.description ? ` — ${oneLine(config.description)}` : ""}`;
}

function nothingFound(gateway: Gateway, query: string, only: Server | undefined): string {
  if (!query) return `# ${only?.name} has no tools to offer.`;
  const scope = only && !gateway.single ? ` on ${only.name}` : "";
  return `# No tool matches "${clipped(oneLine(query), 100)}"${scope}. Try other words, or omit the query to browse. ${serverList(gateway)}`;
}

function absenceLines(absences: Absence[], broken: { name: string; problem: string }[]): string[] {
  const down = [
    ...absences.flatMap(({ server, failure }) => (failure ? [{ name: server.name, problem: failure }] : [])),
    ...broken.map(({ name, problem }) => ({ name, problem: `its config is wrong: ${problem}` })),
  ];
  const lines = down
    .slice(0, NAMED_FAILURES)
    .map(({ name, problem }) => `# ${name} is down, and was left out: ${bothEnds(oneLine(problem))}`);
  const others = down.slice(NAMED_FAILURES).map(({ name }) => name);
  if (others.length > 0) lines.push(`# Also down (pass "server" for the cause): ${others.join(", ")}`);
  const loading = absences.filter(({ failure }) => !failure).map(({ server }) => server.name);
  if (loading.length > 0) lines.push(`# Still loading, so left out (ask again shortly): ${loading.join(", ")}`);
  return lines;
}

/** A failure opens with what happened, and ends with the server's last words. */
function bothEnds(cause: string): string {
  return cause.length <= 2 * CAUSE_CHARS ? cause : `${cause.slice(0, CAUSE_CHARS)} … ${cause.slice(-CAUSE_CHARS)}`;
}

function commented(text: string | undefined): string[] {
  const lines = printable(text ?? "").split(/[\n\u2028\u2029]/);
  return lines.filter((line) => line.trim()).map((line) => `# ${line}`);
}
