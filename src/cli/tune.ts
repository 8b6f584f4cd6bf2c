import { serverOf } from "../config/load.ts";
import type { Origin } from "../config/origin.ts";
import type { EntrySettings, Settings } from "../config/schema.ts";
import type { UpstreamConfig } from "../config/types.ts";
import { knownServerOf, knownSettings, type Tuning } from "../import/known.ts";
import { messageOf } from "../text/message.ts";
import { asPackageCommand } from "../upstreams/pins/command.ts";
import type { Option } from "./command.ts";
import { preparePin } from "./pins/prepare.ts";

export const NO_PIN: Record<string, Option> = {
  "no-pin": { type: "boolean", help: "Leave npx, bunx and pnpm dlx to fetch a server at each start" },
};

/** What an entry of the config `file` gains from the table of known servers and, with `pins`, from a pin. */
export async function tuneEntry(
  name: string,
  entry: EntrySettings & { upstream: UpstreamConfig },
  { file, defaults = {}, pins }: { file: string; defaults?: Settings | undefined; pins: boolean },
  origin: Origin,
): Promise<Tuning> {
  const tuning: Tuning = { settings: {}, notes: [] };
  const known = knownSettings(entry.upstream, { ...defaults, ...entry });
  if (known) {
    tuning.settings = known.settings;
    const keys = Object.entries(known.settings).map(([key, value]) => `"${key}": ${JSON.stringify(value)}`);
    tuning.notes.push(`${name} gets ${keys.join(", ")}: it ${known.reason}.`);
  }
  if (!pins || entry.pin || entry.disabled || !suitsPin(entry.upstream)) return tuning;
  try {
    tuning.settings.pin = await preparePin(serverOf(name, entry, defaults, file), origin);
    tuning.notes.push(`${name} is pinned to ${tuning.settings.pin}. "mcp-facade update" moves it on.`);
  } catch (error) {
    tuning.notes.push(`${name} is not pinned: ${messageOf(error)}`);
  }
  return tuning;
}

/** Takes back the tuning of a server that did not answer. Says whether it had any, and so deserves another try. */
export function dropTuning(name: string, tunings: Map<string, Tuning>): boolean {
  if (Object.keys(tunings.get(name)?.settings ?? {}).length === 0) return false;
  tunings.set(name, {
    settings: {},
    notes: [`${name} is neither pinned nor shared, since it did not answer that way.`],
  });
  return true;
}

/**
 * Whether to pin by default. A bare `npx tool` is not pinned, since it is often meant to run each project's own copy.
 */
function suitsPin(upstream: UpstreamConfig): boolean {
  const command = asPackageCommand(upstream);
  if (!command || command.range === "latest") return false;
  const { runner, saysYes, range, name } = command;
  return runner === "pnpm dlx" || saysYes || range !== "" || /mcp/.test(name) || knownServerOf(upstream) !== undefined;
}
