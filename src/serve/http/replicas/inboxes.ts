import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { sleep } from "../../../time/wait.ts";
import type { Cancellation } from "../../../wire/cancellation.ts";
import { Json } from "../../../wire/json.ts";
import type { SharedFolder } from "./shared-folder.ts";

export const REPLICA_GONE =
  "The replica that ran this call has stopped. The outcome is unknown: it may have run, and was not sent again.";
const NOT_PASSED_ON =
  "The answer could not be passed to the replica that has the call, since the gateway cannot write to its home. The call still waits, so send the same request again.";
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
  /** Set if the client has ended its session. */
  hasEnded?: boolean | undefined;
}

/**
 * A proxy can move a client while its calls wait for answers and cancellations on the replica that it has left. The
 * other replicas put those in that one's inbox, a folder that also shows whether it is still alive.
 */
export class Inboxes {
  private lastLetter = 0;
  private renewal: NodeJS.Timeout | undefined;
  private renewedAt: number = Date.now();
  /** Until then, the others may still be recovering from what kept this replica from renewing its lease. */
  private graceUntil = 0;

  constructor(
    private readonly folder: SharedFolder,
    readonly replica: string,
  ) {}

  open(): void {
    this.renew();
    this.renewal = setInterval(() => this.renew(), RENEW_MS).unref();
  }

  close(): void {
    clearInterval(this.renewal);
    this.folder.flush();
    this.folder.remove(this.folder.path("inboxes", this.replica));
  }

  /** A full disk or a paused machine silences every replica, so only one that can renew its own lease judges another's. */
  isOpen(replica: string): boolean {
    const lease = this.folder.read(this.leaseOf(replica));
    return lease !== undefined && (this.isOverdue || Date.now() < Math.max(Number(lease.text), this.graceUntil));
  }

  /** Empties this replica's inbox. */
  take(): Letter[] {
    const inbox = this.folder.path("inboxes", this.replica);
    return this.folder.list(inbox).flatMap((name) => {
      const letter = this.folder.read(join(inbox, name));
      this.folder.remove(join(inbox, name));
      const [to = "", replyTo] = [letter?.get("to")?.string, letter?.get("replyTo")?.string];
      const hasEnded = letter?.get("hasEnded") !== undefined;
      return { to, replyTo, hasEnded, message: letter?.get("message"), task: letter?.get("task") };
    });
  }

  /** To every other replica. */
  broadcast(letter: Letter): void {
    const replicas = this.folder.list(this.folder.path("inboxes"));
    for (const replica of replicas) if (this.isReachable(replica)) this.send(replica, letter);
  }

  /** Resolves to the replica's reply, or to undefined if it has not taken the message. Rejects if that is unknown. */
  async ask(replica: string, to: string, message: Json, cancellation: Cancellation): Promise<Json | undefined> {
    if (!this.isReachable(replica)) return undefined;
    const replyTo = randomUUID();
    const { file: letter, isWritten } = this.send(replica, { to, message, replyTo });
    if (!isWritten) {
      this.folder.remove(letter);
      throw new Error(NOT_PASSED_ON);
    }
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

  private get isOverdue(): boolean {
    return Date.now() - this.renewedAt > LEASE_MS / 2;
  }

  private renew(): void {
    if (this.folder.write(this.leaseOf(this.replica), `${Date.now() + LEASE_MS}`)) {
      if (this.isOverdue) this.graceUntil = Date.now() + LEASE_MS / 2;
      this.renewedAt = Date.now();
    }
    this.folder.flush();
  }

  private isReachable(replica: string): boolean {
    return replica !== this.replica && this.isOpen(replica);
  }

  private send(replica: string, letter: Letter): { file: string; isWritten: boolean } {
    // A folder is listed by name, which keeps one sender's letters in order.
    const name = `${this.replica}-${String(++this.lastLetter).padStart(12, "0")}`;
    const file = this.folder.path("inboxes", replica, name);
    return { file, isWritten: this.folder.write(file, Json.object({ ...letter }).bytes) };
  }

  private leaseOf(replica: string): string {
    return this.folder.path("inboxes", replica, ".open-until");
  }
}
