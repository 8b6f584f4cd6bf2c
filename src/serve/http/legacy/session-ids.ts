import { randomBytes } from "node:crypto";
import { Json } from "../../../wire/json.ts";
import { QUESTIONS } from "../../../wire/protocol.ts";
import { DAY_MS, SESSION_DAYS, type SharedFolder } from "../replicas/shared-folder.ts";
import { SessionSetup } from "./setup.ts";

/** Proxies limit the size of a header. */
const MAX_HELLO_BYTES = 1000;
const SESSION_ID = /^([\da-f]+\.(\d+)\.([\w-]+))\.([\w-]+)$/;

/**
 * Session ids that carry the session's handshake, signed for its owner, so that any replica can take it over.
 * An id is `NONCE.DAY.HELLO.SIGNATURE`, and the nonce starts with the id of the replica that made it.
 */
export class SessionIds {
  constructor(
    private readonly folder: SharedFolder,
    private readonly replica: string,
  ) {}

  /** `params` are those of `initialize`. */
  seal(owner: string, params: Json): string {
    const nonce = this.replica + randomBytes(16).toString("hex");
    const body = [nonce, today(), helloOf(params).bytes.toString("base64url")].join(".");
    return `${body}.${this.folder.sign(["session", owner, body])}`;
  }

  /** The handshake in an id, unless that is forged, another's, too old or ended. */
  open(owner: string, id: string): Json | undefined {
    const [, body, day, hello = "", signature = ""] = SESSION_ID.exec(id) ?? [];
    if (!body || !this.folder.isSigned(["session", owner, body], signature)) return undefined;
    if (today() - Number(day) > SESSION_DAYS || this.hasEnded(id)) return undefined;
    return Json.parse(Buffer.from(hello, "base64url"));
  }

  /** Tells every replica that the session is not to be taken over. */
  end(id: string): void {
    this.folder.write(this.fileOf(id, "ended"), "");
    for (const extension of ["replica", "setup"]) this.folder.remove(this.fileOf(id, extension));
  }

  hasEnded(id: string): boolean {
    return this.folder.has(this.fileOf(id, "ended"));
  }

  /** Notes that this replica serves the session now, and says whether another did before. */
  claim(id: string): boolean {
    const file = this.fileOf(id, "replica");
    if ((this.folder.read(file)?.string ?? id).startsWith(this.replica)) return false;
    this.folder.write(file, JSON.stringify(this.replica));
    return true;
  }

  setupOf(id: string): SessionSetup {
    return new SessionSetup(this.folder, this.fileOf(id, "setup"));
  }

  private fileOf(id: string, extension: string): string {
    const [nonce = "", day = ""] = id.split(".");
    return this.folder.path("sessions", day, `${nonce}.${extension}`);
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

function today(): number {
  return Math.floor(Date.now() / DAY_MS);
}
