import type { Change } from "../gateway/changes/compare.ts";
import { acceptChanges, pendingChanges } from "../gateway/changes/judge.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { counted } from "../text/count.ts";
import { userOption } from "../text/shell.ts";
import type { CommandInput } from "./command.ts";
import { kindOf, printChanges } from "./terminal/changes.ts";
import { askYesNo, note } from "./terminal/output.ts";
import { tryServers } from "./try-servers.ts";

export const YES_OPTION = {
  yes: { type: "boolean", short: "y", help: "Accept changed tools without asking" },
} as const;

export interface Review {
  name: string;
  accepted: boolean;
  changes: (Omit<Change, "id"> & { kind: string })[];
}

/** Asks each server for its tools, which records what has changed. Resolves to whether all of them answered. */
export async function fetchTools(gateway: Gateway): Promise<boolean> {
  const statuses = await tryServers(gateway);
  for (const { name, cause } of statuses) if (cause) gateway.origin.warn(`${name} could not be asked: ${cause}`);
  return statuses.every(({ cause }) => !cause);
}

/** Shows what has changed in each server, and asks whether to accept it. Servers without a change are left out. */
export async function review(gateway: Gateway, { json, options }: CommandInput): Promise<Review[]> {
  const reviews: Review[] = [];
  for (const { name, changes: watch } of gateway.upstreams) {
    const changes = watch ? pendingChanges(watch.files) : [];
    if (!watch || changes.length === 0) continue;
    if (!json) printChanges(name, changes);
    const question = `Accept ${counted(changes.length, "change")} to ${name}?`;
    const accepted = options.yes === true || (!json && (await askYesNo(question)));
    if (accepted) acceptChanges(watch.files, changes);
    if (!json)
      note(
        accepted
          ? `Accepted for ${name}.`
          : `Not accepted. To accept: mcp-facade review ${name}${userOption(gateway.origin.user)} --yes`,
      );
    reviews.push({
      name,
      accepted,
      changes: changes.map(({ id, ...change }) => ({ kind: kindOf(change), ...change })),
    });
  }
  return reviews;
}
