import { serverFile } from "../home/files.ts";
import { ByteList, packParts, packTexts } from "../text/byte-list.ts";
import type { Gateway } from "./gateway.ts";
import type { Server } from "./server.ts";
import type { Toolset } from "./toolset.ts";

/** Something that is worked out from a server's tools. It is stored, so that a start needn't read the catalog. */
export interface Derivation<Value> {
  /** Names its file, and must differ wherever `make` does. */
  kind: string;
  make(server: Server, tools: Toolset): Value;
  pack(value: Value): Buffer;
  /** It may throw if the bytes are damaged. */
  unpack(bytes: Buffer): Value;
}

/** For a value that is small and is needed whole. */
export const AS_JSON = {
  pack: (value: unknown): Buffer => Buffer.from(JSON.stringify(value)),
  unpack: <Value>(bytes: Buffer): Value => JSON.parse(bytes.toString()),
};

/** The value from memory, else from its file, else made now. Undefined while no catalog is known. Starts nothing. */
export function derive<Value>(
  gateway: Gateway,
  server: Server,
  { kind, make, pack, unpack }: Derivation<Value>,
): Value | undefined {
  const digest = server.builtIn ? "built in" : server.changes?.served?.digest;
  if (!digest) return undefined;
  const held = server.derived.get(kind);
  if (held?.digest === digest) return held.value as Value;

  const { derived } = gateway.pool;
  const file = serverFile(gateway.origin, "derived", server.name, kind);
  const sources = JSON.stringify([digest, server.naming, { ...server.config, upstream: undefined }]);
  const open = (bytes: Buffer): { warnings: string[]; value: Value } => {
    const parts = new ByteList(bytes);
    return { warnings: new ByteList(parts.part(0)).texts(), value: unpack(parts.part(1)) };
  };
  const stored = derived.read(file, sources, open);
  const tools = stored ? undefined : server.tools;
  const value = stored ? stored.value : tools && make(server, tools);
  if (value === undefined) return undefined;
  const warnings = stored?.warnings ?? gateway.unmatchedGlobs(server);
  for (const warning of warnings) server.warn(warning);
  if (!stored) derived.write(file, sources, () => packParts([packTexts(warnings), pack(value)]));
  server.derived.set(kind, { digest, value });
  return value;
}
