import type { Origin } from "../config/origin.ts";
import { applyPlan } from "./apply.ts";
import { makePlan, type Plan } from "./plan.ts";
import { changedHosts, gainedBy } from "./profiles.ts";

/** Gives a profile to each gateway that lacks one. It moves no server, and `import --undo` takes it back. */
export interface Migration {
  /** Empty if there is nothing to do. `gains` are the entries that were added by hand, and that the host lacked. */
  hosts: { host: string; title: string; file: string; profile: string; gains: string[] }[];
  /** Resolves to the files that could not be written, each with its cause. */
  apply(): Promise<string[]>;
}

/** Reads the hosts' files and the config, and writes nothing until `apply` is called. */
export function planMigration(configFile: string | undefined, origin: Origin): Migration {
  const found = makePlan({ hosts: [], from: undefined, configFile, dropsApprovals: false }, origin);
  const plan: Plan = { ...found, hosts: found.hosts.map((host) => ({ ...host, moves: [] })), problems: [] };
  return {
    hosts: changedHosts(plan).map((each) => ({
      host: each.host.id,
      title: each.host.title,
      file: each.document.file,
      profile: each.profile,
      gains: gainedBy(each, plan),
    })),
    apply: () => applyPlan(plan).then(() => plan.problems),
  };
}
