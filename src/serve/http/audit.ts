import { closeSync, openSync, writeSync } from "node:fs";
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
  private endsInHalfLine = false;

  /** `target` gives the file, "-" for stdout, or nothing. It throws a ConfigError if the file cannot be written now. */
  constructor(
    private readonly target: () => string | undefined,
    private readonly warn: (message: string) => void,
  ) {
    try {
      this.write();
    } catch (error) {
      throw new ConfigError(`the audit log cannot be written: ${messageOf(error)}`);
    }
  }

  record(user: string, profile: string | undefined, call: TracedCall): void {
    if (call.ms === undefined || !this.target()) return;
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
      this.write();
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.warn(`the audit log cannot be written, and is tried again: ${messageOf(error)}`);
      this.isFailing = true;
      if (this.pending.length > MAX_PENDING_CHARS) this.giveUp();
    }
  }

  close(): void {
    this.flush();
    this.giveUp();
  }

  /** The lines that can wait no longer go to stderr, so that none is lost. */
  private giveUp(): void {
    for (const line of this.pending.split("\n")) if (line) this.warn(`not in the audit log: ${line}`);
    this.pending = "";
  }

  private write(): void {
    const target = this.target();
    if (target === "-") process.stdout.write(this.pending);
    else if (target) this.append(target);
    this.pending = "";
  }

  /** A disk can fill up in the middle of a write. Only the lines that it did not take whole then stay pending. */
  private append(file: string): void {
    const bytes = Buffer.from(this.endsInHalfLine ? `\n${this.pending}` : this.pending);
    const descriptor = openSync(file, "a", 0o600);
    let written = 0;
    try {
      while (written < bytes.length) written += writeSync(descriptor, bytes, written);
    } finally {
      if (written > 0) {
        const whole = bytes.lastIndexOf("\n", written - 1) + 1;
        this.endsInHalfLine = whole < written;
        this.pending = bytes.toString("utf8", whole);
      }
      closeSync(descriptor);
    }
  }
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
