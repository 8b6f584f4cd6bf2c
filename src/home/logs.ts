import { mask } from "../config/mask.ts";
import { printable } from "../text/terminal.ts";
import { serverFile, writePrivate } from "./files.ts";

const SAVED_CHARS = 32_000;
/** More is held than is shown, so that a secret which straddles the cut is still seen whole and masked. */
const HELD_BYTES = 5 * SAVED_CHARS;
const TAIL_CHARS = 1500;
const SAVE_DELAY_MS = 1000;

export function stderrFile(server: string): string {
  return serverFile("logs", server, "log");
}

/** The end of one process's stderr, at a fixed cost however much it prints. */
export class StderrLog {
  private held: Buffer = Buffer.alloc(0);
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: string,
    private readonly secrets: ReadonlySet<string>,
  ) {}

  append(chunk: Buffer): void {
    this.held = Buffer.concat([this.held, chunk]).subarray(-HELD_BYTES);
    this.timer ??= setTimeout(() => this.flush(), SAVE_DELAY_MS).unref();
  }

  tail(chars: number = TAIL_CHARS): string {
    const text = mask(printable(this.held.toString()), this.secrets).trim();
    return text.length > chars ? `…${text.slice(-chars)}` : text;
  }

  async flush(): Promise<void> {
    if (!this.timer) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    // A full disk costs only this copy, and the catalog cache already reports one.
    await writePrivate(stderrFile(this.server), `${this.tail(SAVED_CHARS)}\n`).catch(() => {});
  }
}
