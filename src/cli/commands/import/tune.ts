import { plannedEntries } from "../../../import/entries.ts";
import type { Plan } from "../../../import/plan.ts";
import { tuneEntry } from "../../tune.ts";

/** Gives the servers that are new to the config their known settings and their pins, which their trial then uses. */
export async function tuneMoves(plan: Plan, pins: boolean): Promise<void> {
  const { file, defaults } = plan.config;
  for (const [name, entry] of plannedEntries(plan)) {
    if (!plan.existing.has(name))
      plan.tunings.set(name, await tuneEntry(name, entry, { file, defaults, pins }, plan.origin));
  }
}

/** What there is to say of those that have moved. */
export function tuningNotes(plan: Plan): string[] {
  return [...plannedEntries(plan).keys()].flatMap((name) => plan.tunings.get(name)?.notes ?? []);
}
