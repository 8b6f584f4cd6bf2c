import { entryOf } from "../../../config/entry-path.ts";
import { plainValue, readJsonc } from "../../../config/jsonc.ts";
import type { Origin } from "../../../config/origin.ts";
import type { Settings } from "../../../config/schema.ts";
import type { Config } from "../../../config/types.ts";
import { writeSettings } from "../../manage/write-settings.ts";
import { tuneEntry } from "../../tune.ts";
import type { Repair } from "./finding.ts";

/** The settings of known servers that the user's config lacks. Nothing is wrong without them. */
export async function knownServerRepairs({ file, defaults, servers }: Config, origin: Origin): Promise<Repair[]> {
  if (file === undefined) return [];
  const root = readJsonc(file);
  const repairs: Repair[] = [];
  for (const server of servers) {
    const node = entryOf(root, server.name);
    const entry = { ...(node && (plainValue(node) as Settings)), upstream: server.upstream };
    const { settings, notes } = await tuneEntry(server.name, entry, { file, defaults, pins: false }, origin);
    if (notes.length > 0) repairs.push({ file, steps: notes, apply: () => writeSettings(server, settings, origin) });
  }
  return repairs;
}
