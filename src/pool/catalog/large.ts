import { setImmediate as nextTurn } from "node:timers/promises";
import { largeLists } from "../../cache/catalog.ts";
import { fingerprint } from "../../text/fingerprint.ts";
import { inSlices } from "../../time/slices.ts";
import type { Json } from "../../wire/json.ts";
import type { UsableEntries } from "./repair.ts";

/** Parses a large list in slices, and notes its text and fingerprint, so that no later step has to go over all of it. */
export async function readInSlices(items: Json[], entries: UsableEntries): Promise<unknown[]> {
  const { signal } = new AbortController();
  await inSlices(items, signal, (item) => entries.add(item));
  const list = entries.finish();
  if (list.length === 0) return list;
  const parts: Buffer[] = [];
  let fingerprints = "";
  await inSlices(list, signal, (entry) => {
    const text = JSON.stringify(entry);
    parts.push(Buffer.from(`${parts.length === 0 ? "[" : ","}${text}`));
    fingerprints += fingerprint(text);
  });
  largeLists.set(list, { bytes: Buffer.concat([...parts, Buffer.from("]")]), fingerprint: fingerprint(fingerprints) });
  await nextTurn();
  return list;
}
