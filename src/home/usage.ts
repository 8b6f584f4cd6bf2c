import type { Origin } from "../config/origin.ts";
import { messageOf } from "../text/message.ts";
import type { ToolUsage } from "./usage-files.ts";

type Recorded = { name: string; entry: string };

const FLUSH_MS = 30_000;

/** Counts calls in memory, and adds them to the record on disk now and then. */
export class UsageRecord {
  private pending = new Map<string, Map<string, ToolUsage>>();
  private timer: NodeJS.Timeout | undefined;
  private saving: Promise<void> = Promise.resolve();
  private warned = false;

  constructor(private readonly origin: Origin) {}

  record(server: Recorded, tool: string, ms: number, failed: boolean): void {
    const usage = this.pending.get(server.entry)?.get(tool) ?? this.begin(server, tool);
    usage.calls++;
    if (failed) usage.errors++;
    usage.totalMs += ms;
    if (ms > usage.maxMs) usage.maxMs = ms;
  }

  /** Resolves once all that was recorded is on disk. Never rejects: statistics are not worth a failed call. */
  flush(): Promise<void> {
    if (!this.timer) return this.saving;
    clearTimeout(this.timer);
    this.timer = undefined;
    const batch = [...this.pending.values()].flatMap((tools) => [...tools.values()]);
    for (const usage of batch) usage.lastAt = Date.now();
    this.pending = new Map();
    this.saving = this.saving
      .then(async () => (await import("./usage-files.ts")).addUsage(this.origin, batch))
      .catch((error) => {
        if (!this.warned) this.origin.warn(`statistics cannot be saved: ${messageOf(error)}`);
        this.warned = true;
      });
    return this.saving;
  }

  private begin({ name: server, entry }: Recorded, tool: string): ToolUsage {
    const usage = { server, entry, tool, calls: 0, errors: 0, totalMs: 0, maxMs: 0, lastAt: 0 };
    this.pending.set(entry, (this.pending.get(entry) ?? new Map<string, ToolUsage>()).set(tool, usage));
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
    return usage;
  }
}
