import { isRecord } from "../../text/record.ts";
import { RpcError } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import type { Era } from "../../wire/protocol.ts";
import { META } from "../../wire/protocol.ts";
import type { Profile } from "../upstream.ts";

/** The revisions that a server names when it refuses the one that was asked for. */
export function versionsNamedBy(refusal: unknown): (string | undefined)[] {
  const supported = refusal instanceof RpcError ? refusal.body.get("data")?.get("supported") : undefined;
  return supported?.items().map((version) => version.string) ?? [];
}

/** From the result of `initialize` or `server/discover`. */
export function readProfile(era: Era, result: Json): Profile {
  const capabilities = result.get("capabilities")?.value;
  const instructions = result.get("instructions")?.string;
  const info = result.get("serverInfo") ?? result.get("_meta")?.get(META.serverInfo);
  return {
    era,
    version: info?.get("version")?.string,
    capabilities: isRecord(capabilities) ? capabilities : {},
    ...(instructions ? { instructions } : {}),
  };
}
