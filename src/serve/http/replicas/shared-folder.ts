import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ConfigError } from "../../../config/error.ts";
import { createOnce } from "../../../disk/create-once.ts";
import { replaceFile } from "../../../disk/replace.ts";
import { messageOf } from "../../../text/message.ts";
import { Json } from "../../../wire/json.ts";

export const DAY_MS = 86_400_000;
export const SESSION_DAYS = 30;
const KEY_BYTES = 32;
const MAX_UNWRITTEN = { files: 10_000, bytes: 256 * 1024 * 1024 };
/** How long an entry of each subfolder is kept after its last change. */
const KEPT_DAYS = { sessions: SESSION_DAYS + 1, windows: SESSION_DAYS, tasks: 2, inboxes: 2, replies: 1 };

/** `serve/` in the home, which is all that replicas share: a key to sign with, and a few small files. */
export class SharedFolder {
  private readonly root: string;
  private readonly key: Buffer;
  private readonly unwritten = new Map<string, string | Buffer>();

  constructor(
    home: string,
    private readonly warn: (message: string) => void,
  ) {
    this.root = join(home, "serve");
    const file = join(this.root, "session.key");
    this.key = createOnce(file, () => randomBytes(KEY_BYTES));
    if (this.key.length < KEY_BYTES)
      throw new ConfigError(`${file} is damaged; delete it, and clients will start new sessions`);
  }

  path(subfolder: keyof typeof KEPT_DAYS, ...names: string[]): string {
    return join(this.root, subfolder, ...names);
  }

  /**
   * Says whether the file was written. If not, as on a full disk, no call fails for it: the data waits in memory for
   * `flush`, and this replica reads it from there.
   */
  write(file: string, data: string | Buffer): boolean {
    const hadFailed = this.unwritten.size > 0;
    this.unwritten.delete(file);
    try {
      replaceFile(file, data, { mode: 0o600, durable: false });
      return true;
    } catch (error) {
      if (!hadFailed) this.warn(`a file for the other replicas could not be written: ${messageOf(error)}`);
      const bytes = [...this.unwritten.values()].reduce((sum, { length }) => sum + length, data.length);
      if (this.unwritten.size < MAX_UNWRITTEN.files && bytes < MAX_UNWRITTEN.bytes) this.unwritten.set(file, data);
      return false;
    }
  }

  /** Tries again what could not be written. A file that fails goes to the back, so that it holds up no other. */
  flush(): void {
    for (const [file, data] of [...this.unwritten]) if (!this.write(file, data)) return;
  }

  remove(path: string): void {
    for (const file of this.unwritten.keys()) if (file === path || dirname(file) === path) this.unwritten.delete(file);
    try {
      rmSync(path, { recursive: true, force: true });
    } catch (error) {
      this.warn(`${path} could not be deleted: ${messageOf(error)}`);
    }
  }

  has(file: string): boolean {
    return this.unwritten.has(file) || existsSync(file);
  }

  /** Undefined if it is missing or damaged. */
  read(file: string): Json | undefined {
    return this.unlessUnreadable(file, () => Json.parse(this.unwritten.get(file) ?? readFileSync(file)));
  }

  /** The names in a folder that may be missing, without those of files that are still being written. */
  list(folder: string): string[] {
    return this.unlessUnreadable(folder, () => readdirSync(folder))?.filter((name) => !name.startsWith(".")) ?? [];
  }

  sign(fields: unknown[]): string {
    return createHmac("sha256", this.key).update(JSON.stringify(fields)).digest("base64url");
  }

  isSigned(fields: unknown[], signature: string): boolean {
    const [given, expected] = [Buffer.from(signature), Buffer.from(this.sign(fields))];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  async sweep(): Promise<void> {
    for (const [subfolder, days] of Object.entries(KEPT_DAYS)) {
      const folder = join(this.root, subfolder);
      for (const name of this.list(folder)) {
        // Another replica may have deleted it meanwhile.
        const stats = await stat(join(folder, name)).catch(() => undefined);
        if (stats && Date.now() - stats.mtimeMs > days * DAY_MS)
          await rm(join(folder, name), { recursive: true, force: true });
      }
    }
  }

  private unlessUnreadable<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") this.warn(`${path} is unreadable: ${messageOf(error)}`);
      return undefined;
    }
  }
}
