import { randomInt } from "node:crypto";
import { Json } from "../../wire/json.ts";
import { isId } from "../../wire/peer.ts";
import { LEGACY_VERSIONS } from "../../wire/protocol.ts";
import type { Exchange } from "./exchange.ts";
import { SessionIds } from "./legacy/session-ids.ts";
import { LegacyWindow } from "./legacy/window.ts";
import { isModern, modernRequest } from "./modern/headers.ts";
import { ModernWindow } from "./modern/window.ts";
import { overLimit, Refusal } from "./refusal.ts";
import { addressOf, type Shared, type Window } from "./window.ts";

const MAX_BATCH = 1000;
/** A session may have been on another replica since its last request. A busy one is checked for that only this often. */
const RECHECK_MS = 100;

/** `/mcp`: finds or opens the window that a request belongs to. */
export class Endpoint {
  /** By session id. */
  private readonly legacy = new Map<string, LegacyWindow>();
  /** By owner. */
  private readonly modern = new Map<string, ModernWindow>();
  private readonly ids: SessionIds;

  constructor(private readonly shared: Shared) {
    this.ids = new SessionIds(shared.folder, shared.inboxes.replica);
  }

  get windows(): Window[] {
    return [...this.legacy.values(), ...this.modern.values()];
  }

  /** Resolves to the reply that was sent, if there was one. */
  post(exchange: Exchange, message: Json): Promise<Json | undefined> | undefined {
    if (isModern(exchange, message)) return this.postModern(exchange, message);
    const ids = requestIds(message);
    if (ids.length > 0) admit(exchange, ids.length, message);
    const [id] = ids;
    if (id && message.get("method")?.string === "initialize") return this.initialize(exchange, id, message);
    return this.legacyWindow(exchange).post(exchange, message, ids);
  }

  get(exchange: Exchange): void {
    requireSessionFor(exchange);
    admit(exchange, 1);
    this.legacyWindow(exchange).listen(exchange);
  }

  async delete(exchange: Exchange): Promise<void> {
    const id = requireSessionFor(exchange);
    if (this.legacy.get(id)?.owner !== exchange.owner && !this.ids.open(exchange.owner, id)) throw unknownSession();
    const address = addressOf(exchange.owner, id);
    const closing = this.end(address);
    // Without the mark, a request that came while its servers stop would take the session over.
    this.ids.end(id);
    // Its calls and tasks may be on a replica that it has left.
    this.shared.inboxes.broadcast({ to: address, hasEnded: true });
    await closing;
    exchange.response.writeHead(200).end();
  }

  /** Gives the windows what other replicas have passed on. */
  deliverLetters(): void {
    const { inboxes } = this.shared;
    for (const letter of inboxes.take()) {
      const window = this.windows.find(({ address }) => address === letter.to);
      if (letter.hasEnded) void this.end(letter.to);
      else if (window) window.receive(letter);
      else if (letter.replyTo && letter.message) inboxes.reply(letter.replyTo, undefined);
    }
  }

  /** Closes the windows that pass the test. Their clients can still come back, as to another replica. */
  async closeWhere(test: (window: Window) => boolean): Promise<void> {
    const closing: Promise<void>[] = [];
    for (const windows of [this.legacy, this.modern]) {
      for (const [key, window] of windows) {
        if (!test(window)) continue;
        windows.delete(key);
        closing.push(window.close());
      }
    }
    await Promise.all(closing);
  }

  /** Closes a session's window, and deletes the files of its tasks, whichever replica has written them. */
  private end(address: string): Promise<void> {
    const { folder } = this.shared;
    const closing = this.closeWhere((window) => window.address === address);
    folder.remove(folder.path("tasks", address));
    return closing;
  }

  private postModern(exchange: Exchange, message: Json): Promise<Json> | undefined {
    // A modern client cancels by disconnecting, and has nothing else to tell.
    if (message.get("method") && !message.get("id")) return void exchange.response.writeHead(202).end();
    const request = modernRequest(exchange, message);
    admit(exchange, 1, message);
    return (this.modern.get(exchange.owner) ?? this.openModern(exchange)).post(exchange, request);
  }

  private openModern(exchange: Exchange): ModernWindow {
    exchange.user.admitSession();
    const window = new ModernWindow(this.shared, exchange);
    this.modern.set(exchange.owner, window);
    return window;
  }

  private async initialize(exchange: Exchange, id: Json, message: Json): Promise<Json | undefined> {
    const params = message.get("params");
    if (params?.kind !== "object") throw new Refusal(400, 'initialize needs "params", an object.');
    const sessionId = this.ids.seal(exchange.owner, params);
    const reply = await this.open(exchange, sessionId).initialize(id, params);
    exchange.response.setHeader("mcp-session-id", sessionId);
    exchange.finish(reply);
    return reply;
  }

  private legacyWindow(exchange: Exchange): LegacyWindow {
    const id = exchange.header("mcp-session-id");
    if (id === undefined) throw new Refusal(400, "The Mcp-Session-Id header is missing. Send initialize first.");
    const version = exchange.header("mcp-protocol-version");
    if (version !== undefined && !LEGACY_VERSIONS.includes(version))
      throw new Refusal(400, `In a session, MCP-Protocol-Version must be one of ${LEGACY_VERSIONS.join(", ")}.`);
    const window = this.legacy.get(id);
    if (window?.owner !== exchange.owner) return this.takeOver(exchange, id);
    if (exchange.startedAt - window.checkedAt < RECHECK_MS) return window;
    window.checkedAt = exchange.startedAt;
    if (this.ids.hasEnded(id)) {
      void this.closeWhere((each) => each === window);
      throw unknownSession();
    }
    if (this.ids.claim(id)) window.resume(true);
    return window;
  }

  private takeOver(exchange: Exchange, id: string): LegacyWindow {
    const hello = this.ids.open(exchange.owner, id);
    if (!hello) throw unknownSession();
    const window = this.open(exchange, id);
    // The answer to a question from before must not pass for the answer to a new one. Some clients keep ids in 32 bits.
    window.session.peer.skipIds(randomInt(2 ** 20, 2 ** 30));
    void window.initialize(Json.of("taken over"), hello);
    window.resume(this.ids.claim(id));
    return window;
  }

  private open(exchange: Exchange, id: string): LegacyWindow {
    exchange.user.admitSession();
    const window = new LegacyWindow(this.shared, exchange, id, this.ids.setupOf(id));
    this.legacy.set(id, window);
    return window;
  }
}

function admit({ user }: Exchange, count: number, message?: Json): void {
  if (user.hasFullBuffers) throw overLimit("responses that you have not read", "transferMs");
  user.admitCalls(count, message?.kind === "array" || message?.get("method")?.string === "tools/call");
}

/** The ids of the requests in a message or batch. */
function requestIds(message: Json): Json[] {
  const ids: Json[] = [];
  let count = 0;
  for (const each of message.kind === "array" ? message.eachItem() : [message]) {
    if (++count > MAX_BATCH) throw new Refusal(400, `A batch holds 1 to ${MAX_BATCH} messages.`);
    const id = each.get("id");
    if (id && isId(id) && each.get("method")) ids.push(id);
  }
  return ids;
}

/** Only a legacy session has a use for GET and DELETE. */
function requireSessionFor(exchange: Exchange): string {
  const id = exchange.header("mcp-session-id");
  if (id === undefined) throw new Refusal(405, "Without a session, only POST is allowed.", { allow: "POST" });
  return id;
}

/** Another user's session looks like one that never was. */
function unknownSession(): Refusal {
  return new Refusal(404, "This session is unknown, or has ended. Send initialize again.");
}
