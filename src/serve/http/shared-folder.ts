import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { ConfigError } from "../../config/error.ts";
import { createOnce } from "../../disk/create-once.ts";

export const DAY_MS = 86_400_000;
export const SESSION_DAYS = 30;
const KEY_BYTES = 32;
/** How long an entry of each subfolder is kept after its last change. */
const KEPT_DAYS = { sessions: SESSION_DAYS + 1, windows: SESSION_DAYS, tasks: 2 };

/** `serve/` in the home, which is all that replicas have of each other: a key to sign with, and a few small files. */
export class SharedFolder {
  private readonly root: string;
  private readonly key: Buffer;

  constructor(home: string) {
    this.root = join(home, "serve");
    const file = join(this.root, "session.key");
    this.key = createOnce(file, () => randomBytes(KEY_BYTES));
    if (this.key.length < KEY_BYTES)
      throw new ConfigError(`${file} is damaged; delete it, and clients will start new sessions`);
  }

  path(subfolder: keyof typeof KEPT_DAYS, ...names: string[]): string {
    return join(this.root, subfolder, ...names);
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
      for (const name of existsSync(folder) ? await readdir(folder) : []) {
        // Another replica may have deleted it meanwhile.
        const stats = await stat(join(folder, name)).catch(() => undefined);
        if (stats && Date.now() - stats.mtimeMs > days * DAY_MS)
          await rm(join(folder, name), { recursive: true, force: true });
      }
    }
  }
}
