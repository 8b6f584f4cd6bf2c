import { appendFileSync } from "node:fs";
import { ConfigError } from "../../config/error.ts";
import type { TracedCall } from "../../gateway/gateway.ts";
import { isErrorResult } from "../../gateway/results.ts";
import { clipped } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";

const FLUSH_MS = 20;
const MAX_NAME = 300;
/** Of lines that wait for a disk which is full. */
const MAX_PENDING_CHARS = 16 * 1024 * 1024;

/** A JSON line for each call. The file is opened for each batch, so it can be rotated with no signal. */
export class AuditLog {
  private pending = "";
  private timer: NodeJS.Timeout | undefined;
  private isFailing = false;

  /** `target` gives the file, "-" for stdout, or nothing. It throws a ConfigError if the file cannot be written now. */
  constructor(
    private readonly target: () => string | undefined,
    private readonly warn: (message: string) => void,
  ) {
    try {
      this.write("");
    } catch (error) {
      throw new ConfigError(`the audit log cannot be written: ${messageOf(error)}`);
    }
  }

  record(user: string, profile: string | undefined, call: TracedCall): void {
    if (call.ms === undefined || !this.target() || this.pending.length > MAX_PENDING_CHARS) return;
    const { server, tool, result, wasNotSent } = call;
    const outcome = wasNotSent ? "not_run" : !result ? "failed" : isErrorResult(result) ? "tool_error" : "ok";
    const time = new Date().toISOString();
    const ms = Math.round(call.ms * 10) / 10;
    const line = JSON.stringify({ time, user, profile, server, tool: clipped(tool, MAX_NAME), outcome, ms });
    // Some readers take these for line ends, and some terminals obey them.
    this.pending += `${line.replace(/[\x7f-\x9f\u2028\u2029]/g, escaped)}\n`;
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.pending) return;
    try {
      // A write that failed may have left half a line.
      this.write(this.isFailing ? `\n${this.pending}` : this.pending);
      this.pending = "";
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.warn(`the audit log cannot be written, and is tried again: ${messageOf(error)}`);
      this.isFailing = true;
    }
  }

  private write(text: string): void {
    const target = this.target();
    if (target === "-") process.stdout.write(text);
    else if (target) appendFileSync(target, text, { mode: 0o600 });
  }
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
