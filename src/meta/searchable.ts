import { type Derivation, derive } from "../gateway/derive.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Tool } from "../gateway/names.ts";
import type { Server } from "../gateway/server.ts";
import { buildIndex, type PackedIndex, pack, type ToolIndex, unpack } from "../search/tool-index.ts";
import { READ_TOOL } from "./facade/definitions.ts";
import { listsOwn } from "./routes.ts";
import { hitLine } from "./summary.ts";

/** All that `discover` needs of a server's permitted tools. */
export interface Searchable {
  index: ToolIndex;
  hasInstructions: boolean;
  line(position: number): string;
}

type Stored = { index: PackedIndex; hasInstructions: boolean; lines: string[] };

/** Undefined while the server's tools are not known. Starts nothing. */
export function searchableOf(gateway: Gateway, server: Server): Searchable | undefined {
  // Read-only tools are marked where the model has the tool that calls only those.
  const marksReads = listsOwn(gateway, READ_TOOL);
  return derive(gateway, server, marksReads ? MARKED : PLAIN);
}

const PLAIN = derivation("index", false);
const MARKED = derivation("marked-index", true);

function derivation(kind: string, marksReads: boolean): Derivation<Searchable, Stored> {
  return {
    kind,
    make: (server, tools) => ({
      index: buildIndex(tools.permittedDefinitions, server.instructions),
      hasInstructions: Boolean(server.instructions),
      line(position) {
        const tool = tools.permitted[position] as Tool;
        return hitLine(tool.name, tool.item, marksReads && tools.policy.isReadOnly(tool) ? ["read"] : []);
      },
    }),
    pack: ({ index, hasInstructions, line }) => ({
      index: pack(index),
      hasInstructions,
      lines: index.names.map((_, position) => line(position)),
    }),
    unpack: ({ index, hasInstructions, lines }) => ({
      index: unpack(index),
      hasInstructions,
      line: (position) => lines[position] as string,
    }),
  };
}
