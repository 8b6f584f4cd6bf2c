import { narrowConfig, selectConfig } from "../../config/select.ts";
import type { Config, ServerConfig } from "../../config/types.ts";
import { messageOf } from "../../text/message.ts";
import { NotPinnableError } from "../../upstreams/pins/command.ts";
import { sweepPins } from "../../upstreams/pins/sweep.ts";
import type { CommandInput } from "../command.ts";
import { writeSettings } from "../manage/write-settings.ts";
import { print, printJson, styled } from "../terminal/output.ts";

export interface PinChange {
  /** Which servers are meant when none is named. */
  concerns(server: ServerConfig): boolean;
  /** What to say if there are none. */
  nothing: string;
  /** The pin that a server is to have, which it has installed. */
  choose(server: ServerConfig): Promise<string | undefined>;
  /** Runs while both versions are still installed. What it resolves to is added to the server's JSON. */
  moved?(before: Config, after: Config): Promise<object>;
}

interface Outcome {
  name: string;
  before: string | null;
  pin: string | null;
  /** Why the entry was left as it was. */
  cause?: string;
}

/** Gives each server the pin that `change` chooses, says how that went, and resolves to the exit status. */
export async function changePins({ args, selection, origin, json }: CommandInput, change: PinChange): Promise<number> {
  const config = selectConfig(selection, origin);
  const servers =
    args.length > 0
      ? [...new Set(args.flatMap((name) => narrowConfig(config, [name]).servers))]
      : config.servers.filter(change.concerns);
  const outcomes: Outcome[] = [];
  let status = 0;
  for (const server of servers) {
    const outcome: Outcome = { name: server.name, before: server.pin ?? null, pin: server.pin ?? null };
    try {
      const pin = await change.choose(server);
      if (pin !== server.pin) await writeSettings(server, { pin }, origin);
      outcome.pin = pin ?? null;
    } catch (error) {
      outcome.cause = messageOf(error);
      if (args.length > 0 || !(error instanceof NotPinnableError)) status = 1;
    }
    if (!json) print(styled("bold", server.name), `: ${describe(outcome)}`);
    const alone = (pin: string | null): Config => ({ ...config, servers: [{ ...server, pin: pin ?? undefined }] });
    const hasMoved = outcome.pin !== outcome.before;
    outcomes.push({ ...outcome, ...(hasMoved && (await change.moved?.(alone(outcome.before), alone(outcome.pin)))) });
  }
  const kept = sweepPins(origin);
  if (json) printJson({ servers: outcomes, kept });
  else {
    if (servers.length === 0) print(change.nothing);
    for (const file of kept) print(`A version that is no longer pinned is kept, since its server wrote ${file}`);
  }
  return status;
}

function describe({ before, pin, cause }: Outcome): string {
  if (cause) return `left as it was: ${cause.replaceAll("\n", "\n  ")}`;
  if (!pin) return before ? `no longer pinned to ${before}` : "not pinned";
  if (pin === before) return `stays at ${pin}`;
  return before ? `updated from ${before} to ${pin}` : `pinned to ${pin}`;
}
