import { sha256 } from "@noble/hashes/sha2.js";

/** For keys that keep users or credentials apart. Loading node:crypto would add a tenth to the start-up time. */
export function digestOf(value: unknown): string {
  return Buffer.from(sha256(Buffer.from(JSON.stringify(value)))).toString("hex", 0, 16);
}
