import { serverFile } from "../home/files.ts";
import type { Gateway } from "./gateway.ts";
import type { Server } from "./server.ts";
import type { Toolset } from "./toolset.ts";

/** Something that is worked out from a server's tools. It is stored, so that a start needn't read the catalog. */
export interface Derivation<Value, Stored> {
  /** Names its file, and must differ wherever `make` does. */
  kind: string;
  make(server: Server, tools: Toolset): Value;
  pack(value: Value): Stored;
  unpack(stored: Stored): Value;
}

/** The value from memory, else from its file, else made now. Undefined while no catalog is known. Starts nothing. */
export function derive<Value, Stored>(
  gateway: Gateway,
  server: Server,
  { kind, make, pack, unpack }: Derivation<Value, Stored>,
): Value | undefined {
  const digest = server.builtIn ? "built in" : server.changes?.served?.digest;
  if (!digest) return undefined;
  const held = server.derived.get(kind);
  if (held?.digest === digest) return held.value as Value;

  const { derived } = gateway.pool;
  const file = serverFile(gateway.origin, "derived", server.name, kind);
  const sources = JSON.stringify([digest, server.naming, { ...server.config, upstream: undefined }]);
  const stored = server.builtIn ? undefined : derived.read<{ warnings: string[]; value: Stored }>(file, sources);
  const tools = stored ? undefined : server.tools;
  const value = stored ? unpack(stored.value) : tools && make(server, tools);
  if (value === undefined) return undefined;
  const warnings = stored?.warnings ?? gateway.unmatchedGlobs(server);
  for (const warning of warnings) server.warn(warning);
  if (!stored && !server.builtIn) derived.write(file, sources, () => ({ warnings, value: pack(value) }));
  server.derived.set(kind, { digest, value });
  return value;
}
