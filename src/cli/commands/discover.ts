import type { Gateway } from "../../gateway/gateway.ts";
import { DEFAULT_LIMIT, discover, findTools } from "../../meta/discover.ts";
import { searchableOf } from "../../meta/searchable.ts";
import { summary } from "../../meta/summary.ts";
import { signature } from "../../schema/signature.ts";
import { Json } from "../../wire/json.ts";
import { type Command, type CommandInput, UsageError } from "../command.ts";
import { SELECTION_OPTIONS, withSelected } from "../selection.ts";
import { note, print, printJson, styled } from "../terminal/output.ts";
import { textsOf } from "../terminal/result.ts";

interface Search {
  query: string;
  limit: number | undefined;
  offset: number | undefined;
}

export const command: Command = {
  synopsis: "[WORDS...]",
  about:
    "Searches the tools of every server, and prints what the model gets from its discover tool.\n" +
    "With no words, lists the servers, or with --server that server's tools.",
  options: {
    limit: { type: "string", value: "N", help: `How many to show (${DEFAULT_LIMIT})` },
    offset: { type: "string", value: "N", help: "How many to skip" },
    ...SELECTION_OPTIONS,
  },
  arity: [0, Number.POSITIVE_INFINITY],
  run(input) {
    const query = input.args.join(" ").trim();
    const search = { query, limit: wholeNumber(input, "limit", 1), offset: wholeNumber(input, "offset", 0) };
    return withSelected(input, async (gateway) => {
      if (input.json) printJson(await found(gateway, search));
      else printLines(textsOf(await discover(gateway, Json.of(search))).join("\n"));
      const { upstreams } = gateway;
      const absent = upstreams.filter((server) => !searchableOf(gateway, server));
      // The slow servers stop when this command ends, so running it again would only start them over.
      if (absent.some((server) => !server.failure)) note('"mcp-facade refresh" waits for the servers that are slow.');
      return absent.length === upstreams.length && absent.length + gateway.config.broken.length > 0 ? 1 : 0;
    });
  },
};

async function found(gateway: Gateway, { query, limit = DEFAULT_LIMIT, offset = 0 }: Search): Promise<unknown> {
  const { hits, leftOut } = await findTools(gateway, query);
  return {
    total: hits.length,
    tools: hits.slice(offset, offset + limit).map(({ server, tool: { name, item } }) => ({
      name,
      server: server.name,
      signature: signature(name, item),
      summary: summary(item),
    })),
    servers: [
      ...gateway.upstreams.map((server) => ({
        name: server.name,
        tools: server.tools?.permitted.length,
        cause: leftOut.some((each) => each.server === server) ? (server.failure ?? "still loading") : undefined,
      })),
      ...gateway.config.broken.map(({ name, problem }) => ({ name, cause: problem })),
      ...gateway.config.withheld.map(({ name, reason }) => ({ name, cause: `It ${reason}` })),
    ],
  };
}

function printLines(text: string): void {
  for (const line of text.split("\n")) {
    const nameEnd = line.indexOf("(");
    if (line.startsWith("#")) print(styled("dim", line));
    else print(styled("bold", line.slice(0, nameEnd)), line.slice(nameEnd));
  }
}

function wholeNumber({ options }: CommandInput, name: string, least: number): number | undefined {
  const text = options[name];
  if (typeof text !== "string") return undefined;
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`--${name} takes a whole number from ${least}, not "${text}"`);
}
