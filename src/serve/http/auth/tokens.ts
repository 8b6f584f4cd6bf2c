import { createHash, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { ConfigError } from "../../../config/error.ts";
import { remove } from "../../../disk/busy.ts";
import { replaceFile } from "../../../disk/replace.ts";
import type { Grant } from "./grant.ts";

export const TOKEN_PREFIX = "mcpf_";
const ID_LENGTH = 12;
const recordSchema = z.object({ user: z.string(), profile: z.optional(z.string()), createdAt: z.string() });

export type TokenRecord = z.infer<typeof recordSchema> & { id: string };

/** Named tokens. Each is a file that is named for its hash, so that commands and replicas need no lock. */
export class TokenStore {
  private readonly folder: string;

  constructor(home: string) {
    this.folder = join(home, "serve", "tokens");
  }

  create(user: string, profile: string | undefined): string {
    const token = TOKEN_PREFIX + randomBytes(32).toString("base64url");
    const record = { user, profile, createdAt: new Date().toISOString() };
    replaceFile(this.fileOf(token), `${JSON.stringify(record)}\n`, { mode: 0o600 });
    return token;
  }

  /** A damaged record admits nobody, and must not keep the others from being revoked. */
  list(warn: (problem: string) => void): TokenRecord[] {
    const records = this.names().flatMap((name) => {
      try {
        return { id: name.slice(0, ID_LENGTH), ...read(join(this.folder, name)) };
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        warn(error.message);
        return [];
      }
    });
    return records.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  revoke(id: string): void {
    for (const name of this.names()) if (name.startsWith(id)) remove(join(this.folder, name));
  }

  grantOf(token: string): Grant | undefined {
    const file = this.fileOf(token);
    if (!existsSync(file)) return undefined;
    const { user, profile } = read(file);
    return {
      tokenId: hashOf(token),
      user,
      profile,
      expiresAt: Number.POSITIVE_INFINITY,
      isRevoked: () => !existsSync(file),
    };
  }

  private names(): string[] {
    return existsSync(this.folder) ? readdirSync(this.folder).filter((name) => name.endsWith(".json")) : [];
  }

  private fileOf(token: string): string {
    return join(this.folder, `${hashOf(token)}.json`);
  }
}

export function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

function read(file: string): z.infer<typeof recordSchema> {
  const text = readFileSync(file, "utf8");
  try {
    return recordSchema.parse(JSON.parse(text));
  } catch (error) {
    throw new ConfigError(`${file} is not a token's record; delete it`, { cause: error });
  }
}
