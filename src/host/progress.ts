import { now, sleep } from "../time/wait.ts";
import { Json } from "../wire/json.ts";
import { TASK_NEWS } from "../wire/protocol.ts";
import type { HostClient } from "./client.ts";

/** Clients on the 1.x SDK lose a progress report that they read together with the result. */
const GAP_MS = 10;
/** Progress must rise with each report, and news of a task must not overtake the server's own count. */
const TASK_STEP: number = 2 ** -10;

/** Reports one request's progress under the host's token, if it gave one. */
export class Progress {
  private readonly token: Json | undefined;
  private last: Json = Json.EMPTY;
  private reportedAt: number | undefined;

  constructor(
    private readonly client: HostClient,
    private readonly request: Json,
    meta: Json | undefined,
  ) {
    this.token = meta?.get("progressToken");
  }

  report(params: Json): void {
    if (!this.token) return;
    this.reportedAt = now();
    this.last = params.get(TASK_NEWS)
      ? this.last.with({
          progress: (Number(this.last.get("progress")?.text) || 0) + TASK_STEP,
          message: params.get("message"),
        })
      : params;
    this.client.tell("notifications/progress", this.last.with({ progressToken: this.token }), this.request);
  }

  /** The wait, if any, that keeps the result apart from the last report. */
  gap(): Promise<void> | undefined {
    const waitMs = this.reportedAt === undefined ? 0 : this.reportedAt + GAP_MS - now();
    return waitMs > 0 ? sleep(waitMs) : undefined;
  }
}
