import { type Derivation, derive } from "../gateway/derive.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Tool } from "../gateway/names.ts";
import type { Server } from "../gateway/server.ts";
import { buildIndex, openIndex, type ToolIndex } from "../search/tool-index.ts";
import { ByteList, packParts, packTexts } from "../text/byte-list.ts";
import { READ_TOOL } from "./facade/definitions.ts";
import { listsOwn } from "./routes.ts";
import { hitLine } from "./summary.ts";

/** All that `discover` needs of a server's permitted tools. */
export interface Searchable {
  index: ToolIndex;
  hasInstructions: boolean;
  line(position: number): string;
}

/** Undefined while the server's tools are not known. Starts nothing. */
export function searchableOf(gateway: Gateway, server: Server): Searchable | undefined {
  // Read-only tools are marked where the model has the tool that calls only those.
  const marksReads = listsOwn(gateway, READ_TOOL);
  return derive(gateway, server, marksReads ? MARKED : PLAIN);
}

const PLAIN = derivation("index", false);
const MARKED = derivation("marked-index", true);

function derivation(kind: string, marksReads: boolean): Derivation<Searchable> {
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
    pack: ({ index, hasInstructions, line }) =>
      packParts([
        index.bytes,
        packTexts(Array.from({ length: index.size }, (_, position) => line(position))),
        Uint32Array.of(hasInstructions ? 1 : 0),
      ]),
    unpack(bytes) {
      const parts = new ByteList(bytes);
      const lines = new ByteList(parts.part(1));
      return {
        index: openIndex(parts.part(0)),
        hasInstructions: parts.ints(2)[0] === 1,
        line: (position) => lines.text(position),
      };
    },
  };
}
