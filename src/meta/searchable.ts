import { type Derivation, derive } from "../gateway/derive.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Tool } from "../gateway/names.ts";
import type { Server } from "../gateway/server.ts";
import { buildIndex, openIndex, type ToolIndex } from "../search/tool-index.ts";
import { ByteList, packParts, packTexts } from "../text/byte-list.ts";
import { READ_TOOL } from "./facade/definitions.ts";
import { listsOwn } from "./routes.ts";
import { hitLine } from "./summary.ts"; // deferred

/** What `discover` needs to search a server's permitted tools. */
export interface Searchable {
  index: ToolIndex;
  hasInstructions: boolean;
}

/** The line of each of those tools. They are stored apart, since a search shows tools of only a few servers. */
type Lines = Pick<ByteList, "length" | "text">;

const INDEX: Derivation<Searchable> = {
  kind: "index",
  make: (server, tools) => ({
    index: buildIndex(tools.permittedDefinitions, server.instructions),
    hasInstructions: Boolean(server.instructions),
  }),
  pack: ({ index, hasInstructions }) => packParts([index.bytes, Uint32Array.of(hasInstructions ? 1 : 0)]),
  unpack(bytes) {
    const parts = new ByteList(bytes);
    return { index: openIndex(parts.part(0)), hasInstructions: parts.ints(1)[0] === 1 };
  },
};
const PLAIN_LINES = linesDerivation("lines", false);
const MARKED_LINES = linesDerivation("marked-lines", true);

/** Undefined while the server's tools are not known. Starts nothing. */
export function searchableOf(gateway: Gateway, server: Server): Searchable | undefined {
  const searchable = derive(gateway, server, INDEX);
  // With the catalog at hand, the lines are stored now, so that no later search has to read it for them.
  if (server.toolset) linesOf(gateway, server);
  return searchable;
}

/** The line of the tool at a position of the server's index. */
export function lineAt(gateway: Gateway, server: Server, index: ToolIndex, position: number): string {
  const lines = linesOf(gateway, server);
  // The catalog is damaged, and the index alone would never have it fetched again.
  if (!lines) void gateway.gatherer.gather([server], "tools", 0);
  // Another process may have replaced the catalog a moment ago.
  return lines && searchableOf(gateway, server)?.index === index
    ? lines.text(position)
    : `# ${server.name} has just changed its tools. Search again.`;
}

function linesOf(gateway: Gateway, server: Server): Lines | undefined {
  // Read-only tools are marked where the model has the tool that calls only those.
  return derive(gateway, server, listsOwn(gateway, READ_TOOL) ? MARKED_LINES : PLAIN_LINES);
}

function linesDerivation(kind: string, marksReads: boolean): Derivation<Lines> {
  return {
    kind,
    make: (_, { permitted, policy }) => ({
      length: permitted.length,
      text(position) {
        const tool = permitted[position] as Tool;
        return hitLine(tool.name, tool.item, marksReads && policy.isReadOnly(tool) ? ["read"] : []);
      },
    }),
    pack: (lines) => packTexts(Array.from({ length: lines.length }, (_, position) => lines.text(position))),
    unpack: (bytes) => new ByteList(bytes),
  };
}
