import { isRecord } from "../../text/record.ts";
import type { Json } from "../../wire/json.ts";
import type { Era } from "../../wire/protocol.ts";
import type { Profile } from "../upstream.ts";

/** From the result of `initialize` or `server/discover`. */
export function readProfile(era: Era, result: Json): Profile {
  const capabilities = result.get("capabilities")?.value;
  const instructions = result.get("instructions")?.string;
  return { era, capabilities: isRecord(capabilities) ? capabilities : {}, ...(instructions ? { instructions } : {}) };
}
