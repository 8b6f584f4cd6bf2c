import { messageOf } from "../text/message.ts";
import { warn } from "../text/terminal.ts";
import type { ToolUsage } from "./usage-files.ts";

const FLUSH_MS = 30_000;

/** Counts calls in memory, and adds them to the record on disk now and then. */
export class UsageRecord {
  private pending = new Map<string, Map<string, ToolUsage>>();
  private timer: NodeJS.Timeout | undefined;
  private saving: Promise<void> = Promise.resolve();
  private warned = false;

  record(server: string, tool: string, ms: number, failed: boolean): void {
    const usage = this.pending.get(server)?.get(tool) ?? this.begin(server, tool);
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
    const lastAt = Date.now();
    const batch = [...this.pending.values()].flatMap((tools) =>
      [...tools.values()].map((each) => ({ ...each, lastAt })),
    );
    this.pending = new Map();
    this.saving = this.saving
      .then(async () => (await import("./usage-files.ts")).addUsage(batch))
      .catch((error) => {
        if (!this.warned) warn(`statistics cannot be saved: ${messageOf(error)}`);
        this.warned = true;
      });
    return this.saving;
  }

  private begin(server: string, tool: string): ToolUsage {
    const usage = { server, tool, calls: 0, errors: 0, totalMs: 0, maxMs: 0, lastAt: 0 };
    this.pending.set(server, (this.pending.get(server) ?? new Map<string, ToolUsage>()).set(tool, usage));
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
    return usage;
  }
}
