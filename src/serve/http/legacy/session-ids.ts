import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { ConfigError } from "../../../config/error.ts";
import { createOnce } from "../../../disk/create-once.ts";
import { replaceFile } from "../../../disk/replace.ts";
import { Json } from "../../../wire/json.ts";
import { QUESTIONS } from "../../../wire/protocol.ts";

const KEY_BYTES = 32;
const DAY_MS = 86_400_000;
const VALID_DAYS = 30;
/** Proxies limit the size of a header. */
const MAX_HELLO_BYTES = 1000;

/**
 * Session ids that carry the session's handshake, signed for its owner, so that any replica can take it over.
 * An id is `NONCE.DAY.HELLO.SIGNATURE`.
 */
export class SessionIds {
  private readonly key: Buffer;
  private readonly ended: string;

  constructor(home: string) {
    this.key = sharedKey(join(home, "serve", "session.key"));
    this.ended = join(home, "serve", "ended");
  }

  /** `params` are those of `initialize`. */
  seal(owner: string, params: Json): string {
    const body = [randomBytes(16).toString("hex"), today(), helloOf(params).bytes.toString("base64url")].join(".");
    return `${body}.${this.signatureOf(owner, body)}`;
  }

  /** The handshake in an id, unless that is forged, another's, too old or ended. */
  open(owner: string, id: string): Json | undefined {
    const [, body, day, hello = "", signature = ""] = /^([\da-f]{32}\.(\d+)\.([\w-]+))\.([\w-]{43})$/.exec(id) ?? [];
    if (!body || !timingSafeEqual(Buffer.from(signature), Buffer.from(this.signatureOf(owner, body)))) return undefined;
    if (today() - Number(day) > VALID_DAYS || existsSync(this.markOf(id))) return undefined;
    return Json.parse(Buffer.from(hello, "base64url"));
  }

  /** Tells every replica that the session is not to be taken over. */
  end(id: string): void {
    replaceFile(this.markOf(id), "", { durable: false });
  }

  /** Deletes the marks of ids that have expired anyway. */
  async sweep(): Promise<void> {
    for (const day of existsSync(this.ended) ? await readdir(this.ended) : [])
      if (today() - Number(day) > VALID_DAYS) await rm(join(this.ended, day), { recursive: true, force: true });
  }

  private markOf(id: string): string {
    const [nonce = "", day = ""] = id.split(".");
    return join(this.ended, day, nonce);
  }

  private signatureOf(owner: string, body: string): string {
    return createHmac("sha256", this.key).update(`${owner}\n${body}`).digest("base64url");
  }
}

/** As much of the handshake as fits. */
function helloOf(params: Json): Json {
  const info = params.get("clientInfo");
  const capabilities = params.get("capabilities");
  const whole = Json.object({
    protocolVersion: params.get("protocolVersion"),
    clientInfo: Json.object({ name: info?.get("name"), version: info?.get("version") }),
    capabilities,
  });
  const basic = Object.fromEntries([...QUESTIONS.values()].map((name) => [name, capabilities?.get(name)]));
  const shorter = whole.with({ capabilities: Json.object(basic) });
  return [whole, shorter].find(({ bytes }) => bytes.length <= MAX_HELLO_BYTES) ?? Json.EMPTY;
}

function sharedKey(file: string): Buffer {
  const key = createOnce(file, () => randomBytes(KEY_BYTES));
  if (key.length < KEY_BYTES)
    throw new ConfigError(`${file} is damaged; delete it, and clients will start new sessions`);
  return key;
}

function today(): number {
  return Math.floor(Date.now() / DAY_MS);
}
