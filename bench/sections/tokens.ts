import type { ToolDefinition } from "../../src/wire/protocol.ts";
import { type Catalog, catalogsFor } from "../harness/catalogs.ts";
import { connected, type Program } from "../harness/connection.ts";
import { FACADE, type Home, warmHome } from "../harness/home.ts";
import { median } from "../harness/measure.ts";
import { rounded, table } from "../harness/table.ts";
import { listTokens, Transcript } from "../harness/transcript.ts";
import { hasOutsideSets, type LabelledQuery, loadOutsideSets } from "../ranking/sets.ts";

const QUERIES = 40;
const PAGE = 10;
const MAX_PAGES = 3;

interface Task {
  tokens: number;
  /** With a `describe` before the call. */
  describedTokens: number;
  answerChars: number;
  /** How many answers of `discover` it took. None: the tool was not found. */
  pages?: number;
}

/** What the model reads and writes to use one tool that it has to find first. */
export async function tokens(): Promise<string> {
  const home = await warmHome();
  const gateway = withNothingUsed(home, home.catalogs);
  const tools = new Map(
    home.catalogs.flatMap(({ server, tools }) => tools.map((tool) => [`${server}__${tool.name}`.toLowerCase(), tool])),
  );
  const tasks: Task[] = [];
  for (const query of spreadOfQueries(home.catalogs)) tasks.push(await findAndCall(gateway, query, tools));

  const everyTool = listTokens(
    [...tools].map(([name, tool]) => ({ ...tool, name })),
    home.catalogs.map(({ instructions }) => instructions ?? "").join("\n"),
  );
  const beside = (count: number): string => `${rounded(count)} (${rounded(everyTool / count)} times fewer)`;
  const onFirstPage = tasks.filter(({ pages }) => pages === 1).length;
  const missed = tasks.filter(({ pages }) => pages === undefined).length;
  const rows = [
    [`Listing all ${tools.size.toLocaleString("en")} tools and their instructions, tokens`, rounded(everyTool)],
    ["List + instructions + `discover` + `call`, median tokens", beside(median(tasks.map((task) => task.tokens)))],
    ["The same for the dearest query", beside(Math.max(...tasks.map((task) => task.tokens)))],
    ["With a `describe` too, median tokens", beside(median(tasks.map((task) => task.describedTokens)))],
    [`Queries answered by the first page; by none of ${MAX_PAGES}`, `${onFirstPage}; ${missed}`],
    ["A `discover` answer, median characters", rounded(median(tasks.map((task) => task.answerChars)))],
    ["`tools/list` + instructions, 11 servers, characters", await listChars(home, 11)],
    ["`tools/list` + instructions, 200 servers, characters", await listChars(home, 200)],
  ];
  const method = `${tasks.length} queries spread evenly over ${hasOutsideSets ? "the `catalogs` set" : "the tools' names"}, each in a new session with nothing in \`used\`, paging until a right tool shows; requests count, and the tool answers with one word.`;
  return ["## Tokens to find and call a tool", table(["", "25 servers"], rows), method].join("\n\n");
}

function findAndCall(
  gateway: Program,
  { query, relevant }: LabelledQuery,
  tools: Map<string, ToolDefinition>,
): Promise<Task> {
  const wanted = new Set(relevant.map((name) => name.toLowerCase()));
  return connected(gateway, async (connection) => {
    const transcript = new Transcript();
    await transcript.list(connection);
    let answerChars = 0;
    for (let page = 0; page < MAX_PAGES; page++) {
      const answer = await transcript.call(connection, "discover", { query, offset: page * PAGE || undefined });
      answerChars ||= answer.length;
      const tool = answer.match(/^[^#\s(]+/gm)?.find((name) => wanted.has(name.toLowerCase()));
      if (!tool) continue;
      const required = (tools.get(tool.toLowerCase())?.inputSchema.required ?? []) as string[];
      const args = Object.fromEntries(required.map((name) => [name, "an example value"]));
      await transcript.call(connection, "call", { tool, args });
      const { tokens } = transcript;
      await transcript.call(connection, "describe", { tool });
      return { tokens, describedTokens: transcript.tokens, answerChars, pages: page + 1 };
    }
    return { tokens: transcript.tokens, describedTokens: transcript.tokens, answerChars };
  });
}

function spreadOfQueries(catalogs: Catalog[]): LabelledQuery[] {
  const all = hasOutsideSets
    ? (loadOutsideSets().find(({ name }) => name === "catalogs")?.queries ?? [])
    : catalogs.flatMap(({ server, tools }) =>
        tools.map(({ name }) => ({
          query: `${server} ${name.replaceAll("_", " ")}`,
          relevant: [`${server}__${name}`],
        })),
      );
  return Array.from({ length: QUERIES }, (_, n) => all[Math.floor((n * all.length) / QUERIES)] ?? []).flat();
}

function listChars(home: Home, servers: number): Promise<string> {
  return connected(withNothingUsed(home, catalogsFor(servers).catalogs), async (connection) => {
    const list = JSON.stringify({ tools: await connection.definitions() });
    return (list.length + connection.instructions.length).toLocaleString("en");
  });
}

/** A server that the home lacks is only ever named, since such a list needs no catalog. */
function withNothingUsed(home: Home, catalogs: Catalog[]): Program {
  const entries = catalogs.map(({ server }) => [server, { ...(home.entries[server] ?? home.entries.echo), used: [] }]);
  const config = home.write(`unused-${catalogs.length}.json`, JSON.stringify(Object.fromEntries(entries)));
  return home.node(FACADE, "--config", config);
}
