import type { Caller } from "../upstreams/upstream.ts";
import type { Cancellation } from "../wire/cancellation.ts";
import { Json } from "../wire/json.ts";
import type { MaskUse } from "./mask-json.ts";
import { MaskedQueue } from "./mask-soon.ts";

export interface Masker {
  masked(use: MaskUse, json: Json): Json | Promise<Json>;
  errorAtOnce(error: Error): Error;
  /** Puts back the secrets that stood in `question`, where the answer has their stand-ins. */
  restoredAnswer(answer: Json, question: Json): Json;
}

/**
 * The same caller, with what it is told and asked masked. It copies each field, since `Object.create(caller)`
 * would make V8 build a prototype for every call, which takes time and is slow to be freed.
 */
export class MaskingCaller implements Caller, Record<keyof Caller, unknown> {
  readonly session: Caller["session"];
  readonly cancellation: Caller["cancellation"];
  readonly capabilities: Caller["capabilities"];
  readonly defaultLogLevel: Caller["defaultLogLevel"];
  readonly meta: Caller["meta"];
  readonly reader: Caller["reader"];
  readonly task: Caller["task"];
  readonly isModern: Caller["isModern"];
  private queue: MaskedQueue | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly masker: Masker,
  ) {
    this.session = caller.session;
    this.cancellation = caller.cancellation;
    this.capabilities = caller.capabilities;
    this.defaultLogLevel = caller.defaultLogLevel;
    this.meta = caller.meta;
    this.reader = caller.reader;
    this.task = caller.task;
    this.isModern = caller.isModern;
  }

  get logLevel(): Caller["logLevel"] {
    return this.caller.logLevel;
  }

  get isParked(): Caller["isParked"] {
    return this.caller.isParked;
  }

  /** Set while a notification is being masked. Questions and the result keep their place behind it. */
  get backlog(): Promise<void> | undefined {
    return this.queue?.backlog;
  }

  notify(method: string, params: Json): void {
    this.queue ??= new MaskedQueue();
    this.queue.add(
      params,
      (json) => this.masker.masked("report", json),
      (masked) => this.caller.notify(method, masked),
    );
  }

  async ask(method: string, params: Json, cancellation: Cancellation, key?: string): Promise<Json> {
    // The server's reason for withdrawing a question goes to the host too.
    const unlisten = cancellation.listen((reason) => void this.masker.errorAtOnce(reason));
    try {
      const masked = this.masker.masked("offer", params);
      const [question] = masked instanceof Json && !this.backlog ? [masked] : await Promise.all([masked, this.backlog]);
      const answer = await this.caller.ask(method, question, cancellation, key);
      return question === params ? answer : this.masker.restoredAnswer(answer, question);
    } finally {
      unlisten();
    }
  }
}
