import type { Instance } from "../../pool/instance.ts";
import type { Pool } from "../../pool/pool.ts";
import { sharedEnvironment } from "../../upstreams/launch.ts";
import type { ProcessReport } from "../report.ts";
import type { WindowLease } from "./window.ts";

/** What the broker runs, and for whom. */
export function brokerReport(pool: Pool, leases: ReadonlySet<WindowLease>): ProcessReport {
  const running = [...pool.instances].filter(({ link }) => link.running || link.starting);
  const servers = running.map((instance) => {
    const { launch, pid, calls } = instance;
    const twins = running.filter((other) => other !== instance && other.launch.name === launch.name);
    return {
      name: launch.name,
      pid,
      calls,
      windows: [...new Set([...leases].flatMap((lease) => (lease.instance === instance ? lease.pid : [])))],
      apartBy: [...new Set(twins.flatMap((twin) => differences(instance, twin)))],
    };
  });
  return { kind: "broker", pid: process.pid, memory: process.memoryUsage.rss(), servers };
}

/** Names only, since a value may be a secret. */
function differences({ launch: ours }: Instance, { launch: theirs }: Instance): string[] {
  if (ours.origin.cwd !== theirs.origin.cwd) return ["folder"];
  const [first, second] = [sharedEnvironment(ours), sharedEnvironment(theirs)];
  const names = Object.keys({ ...first, ...second }).filter((name) => first[name] !== second[name]);
  return names.length > 0 ? names : ["upstream"];
}
