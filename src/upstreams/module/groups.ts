import { signalGroup } from "../stdio/process.ts";
import { guardGroup } from "../stdio/watchdog.ts";

const SWEEP_MS = 1000;

/** The process groups of a module's children. They end with the module, or by the watchdog with the gateway. */
export class Groups {
  private readonly releases = new Map<number, () => void>();
  private sweeper: NodeJS.Timeout | undefined;
  private isStopped = false;

  adopt(group: number): void {
    this.releases.set(group, guardGroup(group));
    this.sweeper ??= setInterval(() => this.sweep(), SWEEP_MS).unref();
    if (this.isStopped) this.stop();
  }

  /** Sends SIGTERM now, and SIGKILL a sweep later. */
  stop(): void {
    this.isStopped = true;
    for (const group of this.releases.keys()) signalGroup(group, "SIGTERM");
    this.sweeper?.refresh();
  }

  /** An empty group is forgotten, since its id may become someone else's. */
  private sweep(): void {
    for (const [group, release] of this.releases) {
      if (this.isStopped) signalGroup(group, "SIGKILL");
      else if (signalGroup(group, 0)) continue;
      release();
      this.releases.delete(group);
    }
    if (this.releases.size > 0) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }
}
