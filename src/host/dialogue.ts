import { Deadline } from "../time/deadline.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { Cancellation } from "../wire/cancellation.ts";
import { METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import type { IncomingRequest } from "../wire/peer.ts";
import { type ClientCapabilities, META } from "../wire/protocol.ts";
import { type HostClient, requireCapability } from "./client.ts";
import { Progress } from "./progress.ts";

interface Question {
  method: string;
  params: Json;
  resolve(answer: Json): void;
  reject(reason: Error): void;
}

/** The only requests that may be answered `input_required`. */
const MAY_ASK = new Set(["tools/call", "prompts/get", "resources/read"]);
/** A host that gives up says nothing, so its call has to expire. */
export const EXPIRY_MS: number = 60 * 60 * 1000;
const MAX_WAITING = 1000;
/** Plain names only, as a key is not masked. */
const OWN_KEY = /^[a-z][a-z_-]{0,30}\d{0,2}$/i;
const ENVELOPE = {
  [META.version]: undefined,
  [META.capabilities]: undefined,
  [META.clientInfo]: undefined,
  [META.logLevel]: undefined,
};

/**
 * One piece of work for a modern host, over as many requests as it takes. A question ends the current request with
 * `input_required` while the work stays open; the host's retry brings the answer and waits again. Nothing runs twice.
 */
export class Dialogue implements Caller {
  readonly isModern = true;
  readonly cancellation = new Cancellation();
  readonly meta: Json | undefined;
  logLevel: string | undefined;
  private readonly questions = new Map<string, Question>();
  private readonly usedKeys = new Set<string>();
  /** The host is asked for its roots once, however many servers want them. */
  private roots: Json | undefined;
  private outcome: Promise<Json> | undefined;
  private finished = false;
  /** Set while a request of the host's is open. */
  private open: { id: Json; progress: Progress; wake?(): void } | undefined;
  private parked: { state: string; timer: Deadline } | undefined;

  constructor(
    readonly session: HostClient,
    readonly capabilities: ClientCapabilities,
    private readonly waiting: Map<string, Dialogue>,
    private readonly first: IncomingRequest,
    private readonly work: (caller: Caller) => Json | Promise<Json>,
  ) {
    this.meta = first.params.get("_meta")?.with(ENVELOPE);
  }

  get isParked(): boolean {
    return this.parked !== undefined;
  }

  isAbout({ method, params }: IncomingRequest): boolean {
    const subject = method === "resources/read" ? "uri" : "name";
    return method === this.first.method && params.get(subject)?.string === this.first.params.get(subject)?.string;
  }

  /** Serves one request: until the work is done, or has questions. */
  async round({ id, params, cancellation }: IncomingRequest): Promise<Json> {
    this.unpark();
    const meta = params.get("_meta");
    const progress = new Progress(this.session, id, meta);
    this.logLevel = meta?.get(META.logLevel)?.string;
    const unlisten = cancellation.listen((reason) => this.abandon(reason));
    this.open = { id, progress };
    this.outcome ??= this.run();
    for (const [key, answer] of params.get("inputResponses")?.members() ?? []) this.answer(key, answer);
    while (!this.finished && this.questions.size === 0) {
      await new Promise<void>((wake) => {
        this.open = { id, progress, wake };
      });
    }
    this.open = undefined;
    unlisten();
    // Even finished work puts its questions first: over stdio they may really be another call's.
    const reply = this.questions.size > 0 ? this.park() : this.outcome;
    const gap = progress.gap();
    if (gap) await gap;
    return reply;
  }

  notify(method: string, params: Json): void {
    if (method === "notifications/progress") this.open?.progress.report(params);
    else if (method === "notifications/message" && this.open && this.logLevel) {
      this.session.relay(method, params, this.logLevel, this.open.id);
    }
  }

  /** A modern server's own key for the question is kept where it is free, since a host may know the question by it. */
  ask(method: string, params: Json, cancellation: Cancellation, ownKey?: string): Promise<Json> {
    return new Promise((resolve, reject) => {
      requireCapability(this.capabilities, method, params);
      if (this.cancellation.reason) throw this.cancellation.reason;
      if (method === "roots/list" && this.roots) return resolve(this.roots);
      if (!MAY_ASK.has(this.first.method) || this.finished) {
        if (method === "roots/list") return resolve(this.session.roots());
        throw new RpcError(METHOD_NOT_FOUND, `${method} can be relayed only during a call.`);
      }
      const isFree = ownKey !== undefined && OWN_KEY.test(ownKey) && !this.usedKeys.has(ownKey);
      const key = isFree ? ownKey : `question#${this.usedKeys.size + 1}`;
      this.usedKeys.add(key);
      // A host that knows the server may answer before it is asked.
      const early = isFree && this.first.params.get("inputResponses")?.get(key);
      if (early && early.kind === "object") return resolve(early);
      this.questions.set(key, { method, params, resolve, reject });
      cancellation.listen((reason) => {
        this.questions.delete(key);
        reject(reason);
      });
      // Questions that are put together go to the host together.
      setImmediate(() => this.open?.wake?.());
    });
  }

  private run(): Promise<Json> {
    const outcome = new Promise<Json>((resolve) => resolve(this.work(this)));
    const finish = (): void => {
      this.finished = true;
      this.open?.wake?.();
    };
    outcome.then(finish, finish);
    return outcome;
  }

  private answer(key: string, answer: Json): void {
    const question = this.questions.get(key);
    this.questions.delete(key);
    if (question?.method === "roots/list") this.session.knownRoots = this.roots = answer;
    question?.resolve(answer);
  }

  private park(): Json {
    if (this.waiting.size >= MAX_WAITING) {
      this.waiting.values().next().value?.abandon(new Error("too many questions are open"));
    }
    const state = crypto.randomUUID();
    const timer = new Deadline(EXPIRY_MS, () => this.abandon(new Error("the host never answered"))).unref();
    this.parked = { state, timer };
    this.waiting.set(state, this);
    const requests = [...this.questions].map(([key, { method, params }]) => [key, Json.object({ method, params })]);
    return Json.object({
      resultType: "input_required",
      inputRequests: Json.object(Object.fromEntries(requests)),
      requestState: state,
    });
  }

  private unpark(): void {
    if (!this.parked) return;
    this.parked.timer.clear();
    this.waiting.delete(this.parked.state);
    this.parked = undefined;
  }

  abandon(reason: Error): void {
    this.unpark();
    this.cancellation.cancel(reason);
    for (const question of this.questions.values()) question.reject(reason);
    this.questions.clear();
  }
}
