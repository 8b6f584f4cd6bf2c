import { join } from "node:path";
import { facadeHome } from "../config/paths.ts";
import { replaceFile } from "../disk/replace.ts";
import { shortFingerprint } from "../text/fingerprint.ts";

/** A server's file in a folder of the home. A name that isn't safe as a file name is made so. */
export function serverFile(folder: string, server: string, extension: string): string {
  const safe = server.replace(/^\.|[^\w.-]/g, "_").slice(0, 100);
  return join(facadeHome(), folder, `${safe === server ? safe : `${safe}-${shortFingerprint(server)}`}.${extension}`);
}

/** Replaces a file in one step, so that other gateways never see half of it. Only its owner can read it. */
export async function writePrivate(file: string, text: string, options: { durable?: boolean } = {}): Promise<void> {
  replaceFile(file, text, { mode: 0o600, durable: options.durable ?? false });
}
