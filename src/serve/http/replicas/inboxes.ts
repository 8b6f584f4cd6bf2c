import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { sleep } from "../../../time/wait.ts";
import type { Cancellation } from "../../../wire/cancellation.ts";
import { Json } from "../../../wire/json.ts";
import type { SharedFolder } from "./shared-folder.ts";

export const REPLICA_GONE =
  "The replica that ran this call has stopped. The outcome is unknown: it may have run, and was not sent again.";
const POLL_MS = 20;
const RENEW_MS = 2000;
/** A replica that has been silent for this long counts as dead. */
const LEASE_MS = 15_000;

/** What one replica passes to a window on another. */
export interface Letter {
  /** The window's address, which is the same on every replica. */
  to: string;
  /** A client's message. */
  message?: Json | undefined;
  /** With a message, where its reply is awaited. With none, that it no longer is. */
  replyTo?: string | undefined;
  /** An answer to a task's question, or its cancellation. */
  task?: Json | undefined;
}

/**
 * A proxy can move a client while its calls wait for answers and cancellations on the replica that it has left. The
 * other replicas put those in that one's inbox, a folder that also shows whether it is still alive.
 */
export class Inboxes {
  private lastLetter = 0;
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    private readonly folder: SharedFolder,
    readonly replica: string,
  ) {}

  open(): void {
    const renew = (): unknown => this.folder.write(this.leaseOf(this.replica), `${Date.now() + LEASE_MS}`);
    renew();
    this.renewal = setInterval(renew, RENEW_MS).unref();
  }

  close(): void {
    clearInterval(this.renewal);
    this.folder.remove(this.folder.path("inboxes", this.replica));
  }

  isOpen(replica: string): boolean {
    return Date.now() < Number(this.folder.read(this.leaseOf(replica))?.text);
  }

  /** Empties this replica's inbox. */
  take(): Letter[] {
    const inbox = this.folder.path("inboxes", this.replica);
    return this.folder.list(inbox).flatMap((name) => {
      const letter = this.folder.read(join(inbox, name));
      this.folder.remove(join(inbox, name));
      const [to = "", replyTo] = [letter?.get("to")?.string, letter?.get("replyTo")?.string];
      return { to, replyTo, message: letter?.get("message"), task: letter?.get("task") };
    });
  }

  /** To every other replica. */
  broadcast(letter: Letter): void {
    for (const replica of this.folder.list(this.folder.path("inboxes"))) this.send(replica, letter);
  }

  /** Resolves to the replica's reply, or to undefined if it has not taken the message. Rejects if that is unknown. */
  async ask(replica: string, to: string, message: Json, cancellation: Cancellation): Promise<Json | undefined> {
    const replyTo = randomUUID();
    if (!this.send(replica, { to, message, replyTo })) return undefined;
    const file = this.folder.path("replies", replyTo);
    while (!cancellation.reason) {
      await sleep(POLL_MS);
      // A replica closes its inbox after its last reply, so that is looked at first.
      const isOpen = this.isOpen(replica);
      const reply = this.folder.read(file);
      if (reply) {
        this.folder.remove(file);
        return reply.kind === "null" ? undefined : reply;
      }
      if (!isOpen) throw new Error(REPLICA_GONE);
    }
    this.send(replica, { to, replyTo });
    throw cancellation.reason;
  }

  reply(replyTo: string, reply: Json | undefined): void {
    this.folder.write(this.folder.path("replies", replyTo), reply?.bytes ?? "null");
  }

  private send(replica: string, letter: Letter): boolean {
    if (replica === this.replica || !this.isOpen(replica)) return false;
    // A folder is listed by name, which keeps one sender's letters in order.
    const name = `${this.replica}-${String(++this.lastLetter).padStart(12, "0")}`;
    return this.folder.write(this.folder.path("inboxes", replica, name), Json.object({ ...letter }).bytes);
  }

  private leaseOf(replica: string): string {
    return this.folder.path("inboxes", replica, ".open-until");
  }
}
