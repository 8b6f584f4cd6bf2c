import type { Server } from "../gateway/server.ts";
import { serverFile } from "../home/files.ts";

/** Where something made from a server's catalog is stored. Names differ under `--server`, so that has its own. */
export function derivedFile({ name, naming }: Server, kind: string): string {
  return serverFile("derived", name, naming.prefixed ? kind : `alone.${kind}`);
}

/** All that it was made from: the catalog with this stamp, the server's names and settings, and `more`. */
export function derivedFrom({ config, naming }: Server, stamp: string | undefined, ...more: unknown[]): string {
  return JSON.stringify([stamp, naming, { ...config, upstream: undefined }, ...more]);
}
