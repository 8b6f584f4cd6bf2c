import type { Gateway } from "../gateway/gateway.ts";

/** What one window or broker tells `ps`. */
export interface ProcessReport {
  kind: "window" | "broker";
  pid: number;
  /** Resident, in bytes. */
  memory: number;
  project?: string;
  config?: string | undefined;
  servers: ServerReport[];
}

export interface ServerReport {
  name: string;
  /** Absent for a server that has no process of this gateway's. */
  pid: number | undefined;
  calls: number;
  memory?: number | undefined;
  /** In a window: whether the broker runs it, or why it doesn't although it should. */
  isShared?: boolean;
  notSharedBecause?: string | undefined;
  /** In a broker: the windows that use it, and what differs from the other instances of its name. */
  windows?: number[];
  apartBy?: string[];
}

export function windowReport({ origin, config, upstreams }: Gateway): ProcessReport {
  const servers = upstreams.flatMap(({ name, instance }) => {
    if (!instance?.link.running && !instance?.link.starting) return [];
    const { pid, calls, isBrokered: isShared, noBroker: notSharedBecause } = instance;
    return { name, pid, calls, isShared, notSharedBecause };
  });
  return {
    kind: "window",
    pid: process.pid,
    memory: process.memoryUsage.rss(),
    project: origin.cwd,
    config: config.file,
    servers,
  };
}
