import { Deadline } from "../../time/deadline.ts";
import { now, seconds, settlesWithin } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { type IncomingRequest, Peer } from "../../wire/peer.ts";
import { QUESTIONS, RELATED_TASK, type ToolDefinition, withRelatedTask } from "../../wire/protocol.ts";
import { Table } from "../../wire/table.ts";
import type { Caller, ConnectContext } from "../upstream.ts";
import type { Channel, OpenCall, OpenChannel } from "./channel.ts";
import { Throttle } from "./throttle.ts";

/** A request of the server's that the host has yet to answer. */
interface Question {
  /** The calls that may be waiting for the user to answer it. */
  parents: Set<OpenCall>;
  cancellation: Cancellation;
}

const MAX_OPEN_QUESTIONS = 1000;
const CANCELLED_WORK_MS = 10_000;
const HOST_TASK_METHODS = ["tasks/get", "tasks/result", "tasks/cancel"];
const TASK_CANCEL_MS = 400;
/** A call gets its timer only if it is still open after this, which spares a quick call the cost of one. */
const UNTIMED_MS = 20;

/** The calls open on one channel: their time-outs, and which of them the server's messages belong to. */
export class Connection {
  /** The server's last request for roots, and whether a call was open to carry it to the host. */
  rootsQuestion: { answer: Promise<Json>; hadCall: boolean } | undefined;
  /** Told which resources a modern server has agreed to report on. */
  subscribed: ((uris: Json[]) => void) | undefined;
  /** Told when a legacy server's notifications may have been lost. */
  missed: (() => void) | undefined;
  private channel: Channel | undefined;
  private readonly peer: Peer<OpenCall>;
  /** By progress token, oldest first. */
  private readonly calls = new Table<number, OpenCall>();
  private lastToken = 0;
  private readonly questions = new Set<Question>();
  private readonly throttles = { logs: new Throttle(), progress: new Throttle(), updates: new Throttle() };
  /** The sessions whose cancelled calls the server may still be working on, and until when. */
  private readonly cancelled = new Map<object, number>();
  /** The `tasks/cancel` requests that are on their way. */
  private readonly taskCancels = new Set<Promise<unknown>>();
  /** Who took each question that the server put as a task, by the host's id. It can ask about no others. */
  private readonly hostTasks = new Map<string, Caller>();
  private timing: NodeJS.Timeout | undefined;
  private junk = "";
  private takesMeta = true;
  private closing: Promise<void> | undefined;

  constructor(readonly context: ConnectContext) {
    this.peer = new Peer<OpenCall>((message, call) => this.channel?.send(message, call), {
      request: (request, call) => this.answer(request, call),
      notification: (method, params, call) => this.notified(method, params, call),
      invalid: (_error, excerpt) => {
        this.junk = excerpt;
        return false;
      },
      unaddressed: (error) => {
        this.junk = error.message;
      },
    });
  }

  async open(openChannel: OpenChannel): Promise<Channel> {
    this.channel = await openChannel({
      backpressure: this.context.backpressure,
      message: (message, call) => this.peer.receive(message, call),
      unreadable: (cause, edges) => this.peer.unreadable(cause, edges),
      missed: () => this.missed?.(),
      closed: (cause) => {
        this.peer.end(cause);
        this.cancelTasks(cause);
        this.context.lost(cause);
      },
    });
    return this.channel;
  }

  /** Sends a request for a caller. `before` runs first, with the call already open for the server's questions. */
  async call(
    method: string,
    params: Json,
    caller: Caller,
    tool?: ToolDefinition,
    before?: () => Promise<void>,
  ): Promise<Json> {
    const token = ++this.lastToken;
    const cancellation = new Cancellation();
    const call: OpenCall = { caller, cancellation, tool, isSent: false, timer: undefined };
    const unlisten = caller.cancellation.listen((reason) => cancellation.cancel(reason));
    this.calls.set(token, call);
    if (params.get("task")) call.taskId = "";
    try {
      if (before) await before();
      call.isSent = true;
      this.timing ??= setTimeout(this.startTimers, UNTIMED_MS);
      const sent = this.withProgressToken(method, params, caller, token);
      const result = await this.peer.request(method, sent, cancellation, call);
      const task = result.get("resultType")?.string === "task" ? result : call.taskId === "" && result.get("task");
      const taskId = task && method === "tools/call" && task.get("taskId")?.string;
      return taskId ? await this.followTask(Object.assign(call, { taskId }), result, params) : result;
    } catch (error) {
      if (error instanceof RpcError && refusesMeta(error)) this.takesMeta = false;
      throw error;
    } finally {
      call.timer?.clear();
      this.calls.delete(token);
      if (cancellation.reason && caller.session) this.cancelled.set(caller.session, now() + CANCELLED_WORK_MS);
      if (this.questions.size > 0) this.orphanQuestions(call);
      unlisten();
    }
  }

  /** Sends a request of the connection's own, with no time-out. */
  request(method: string, params: Json, cancellation?: Cancellation, isProbe = false): Promise<Json> {
    const call: OpenCall = {
      caller: this.context.idleCaller,
      cancellation: cancellation ?? new Cancellation(),
      isProbe,
    };
    return this.peer.request(method, unlessEmpty(params), cancellation, call);
  }

  notify(method: string): Promise<void> | undefined {
    return this.peer.notify(method);
  }

  /** What the server has printed, to follow the news that it is silent. */
  evidence(): string {
    const junk = this.junk && `\nIt printed this in place of JSON-RPC: ${this.junk}`;
    return junk + (this.channel?.evidence?.() ?? "");
  }

  close(): Promise<void> {
    const reason = new Error("it was stopped");
    const end = (): Promise<void> | undefined => {
      clearTimeout(this.timing);
      this.peer.end(reason);
      return this.channel?.close();
    };
    // A remote task would outlive the connection, with nobody left to take its result.
    this.cancelTasks(reason);
    this.closing ??= this.taskCancels.size > 0 ? Promise.all(this.taskCancels).then(end) : end();
    return this.closing ?? Promise.resolve();
  }

  /** The call stays open meanwhile, so its server is not stopped, and its progress and questions find it. */
  private async followTask(call: OpenCall, created: Json, params: Json): Promise<Json> {
    const { ServerTask } = await import("./tasks.ts");
    const link = {
      callTimeoutMs: this.context.settings(call.caller).callTimeoutMs,
      send: (method: string, task: Json) => this.peer.request(method, task, call.cancellation, call),
      cancel: (task: Json): void => {
        const sent = settlesWithin(this.request("tasks/cancel", task), TASK_CANCEL_MS);
        this.taskCancels.add(sent);
        void sent.then(() => this.taskCancels.delete(sent));
      },
    };
    return new ServerTask(link, call, created, params.get("_meta")).follow();
  }

  private cancelTasks(reason: Error): void {
    for (const [, call] of this.calls.list()) if (call.taskId) call.cancellation.cancel(reason);
  }

  private callOfTask(taskId: string | undefined): OpenCall | undefined {
    return taskId === undefined ? undefined : this.calls.list().find(([, call]) => call.taskId === taskId)?.[1];
  }

  /** Progress restarts the time-out, so a tool is always asked for it. Strict servers refuse `_meta` elsewhere. */
  private withProgressToken(method: string, params: Json, caller: Caller, progressToken: number): Json | undefined {
    const required = params.get("_meta");
    const meta = required ?? caller.meta;
    const isWanted = required || (this.takesMeta && (method === "tools/call" || meta));
    return isWanted ? params.with({ _meta: (meta ?? Json.EMPTY).with({ progressToken }) }) : unlessEmpty(params);
  }

  private readonly startTimers = (): void => {
    this.timing = undefined;
    for (const [, call] of this.calls.list()) {
      if (call.isSent)
        call.timer ??= new Deadline(this.context.settings(call.caller).callTimeoutMs, () => this.silent(call));
    }
  };

  private silent(call: OpenCall): void {
    const limitMs = this.context.settings(call.caller).callTimeoutMs;
    // Time spent waiting for the user, or for the host to read, is not the server's.
    if (
      [...this.questions].some(({ parents }) => parents.has(call)) ||
      this.context.backpressure.wasCongestedWithin(limitMs)
    ) {
      call.timer?.restart();
      return;
    }
    const limit = seconds(limitMs);
    call.cancellation.cancel(new Error(`timed out after ${limit} of silence (callTimeoutMs)${this.evidence()}`));
  }

  private async answer({ method, params, cancellation }: IncomingRequest, carrier?: OpenCall): Promise<Json> {
    if (method === "ping") return Json.EMPTY;
    const taskId = relatedTaskOf(params);
    // The task's handle may have been read together with its first question, and is taken in a moment later.
    if (taskId) await new Promise(setImmediate);
    const call = this.callOfTask(taskId) ?? carrier;
    // It must not go to whoever else happens to be calling.
    if (taskId && !call && !this.callOfTask("")) throw new RpcError(INVALID_PARAMS, "Nobody waits for that task.");
    const taker = HOST_TASK_METHODS.includes(method) && this.hostTasks.get(params.get("taskId")?.string ?? "");
    if (!taker && HOST_TASK_METHODS.includes(method)) throw new RpcError(INVALID_PARAMS, "No task has this id.");
    if (!taker && !QUESTIONS.has(method)) throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
    if (this.questions.size >= MAX_OPEN_QUESTIONS) throw new Error(`${MAX_OPEN_QUESTIONS} requests are open already.`);
    const question: Question = {
      parents: new Set(method === "roots/list" ? [] : this.parentsOf(call)),
      cancellation: new Cancellation(),
    };
    cancellation.listen((reason) => question.cancellation.cancel(reason));
    // A shared server's roots are its own, and no session's.
    const isOurs = method === "roots/list" && this.context.launch.isShared;
    const caller = taker || (isOurs ? this.context.idleCaller : this.callerFor(call));
    if (!caller) {
      this.context.askedAmbiguously();
      throw new Error("Several windows are calling this server, and its request does not say whose it is. Try again.");
    }
    const answer = caller.ask(method, taskId ? withRelatedTask(params, undefined) : params, question.cancellation);
    if (method === "roots/list") {
      this.rootsQuestion = { answer, hadCall: caller.session !== undefined };
      this.context.askedForRoots(answer);
    }
    this.questions.add(question);
    try {
      const result = await answer;
      const hostTask = params.get("task") && result.get("task")?.get("taskId")?.string;
      if (hostTask) this.hostTasks.set(hostTask, caller);
      if (this.hostTasks.size > MAX_OPEN_QUESTIONS) this.hostTasks.delete(this.hostTasks.keys().next().value ?? "");
      return taskId ? withRelatedTask(result, taskId) : result;
    } finally {
      this.questions.delete(question);
      for (const parent of question.parents) parent.timer?.restart();
    }
  }

  /** A question is withdrawn from the host when the last call that it may be about is cancelled. */
  private orphanQuestions(ended: OpenCall): void {
    const { reason } = ended.cancellation;
    for (const { parents, cancellation } of this.questions) {
      if (parents.delete(ended) && parents.size === 0 && reason) cancellation.cancel(reason);
    }
  }

  private notified(method: string, given: Json, carrier?: OpenCall): void {
    const taskId = relatedTaskOf(given);
    const call = this.callOfTask(taskId) ?? carrier;
    const params = taskId ? withRelatedTask(given, undefined) : given;
    if (method === "notifications/tasks/status") {
      // A server may announce every step, and only these are worth a poll before its time.
      if (params.get("status")?.string !== "working") this.callOfTask(params.get("taskId")?.string)?.wake?.();
    } else if (method === "notifications/progress") {
      const token = Number(params.get("progressToken")?.text.replaceAll('"', ""));
      this.calls.get(token)?.timer?.restart();
      this.throttles.progress.pass(token, () => this.calls.get(token)?.caller.notify(method, params));
    } else if (method === "notifications/message" || method === "notifications/elicitation/complete") {
      // It may be a late word about another user's call.
      if (!call && this.context.launch.crossesUsers) return;
      if ((call || !taskId) && this.throttles.logs.admits()) this.callerFor(call)?.notify(method, params);
    } else if (method === "notifications/subscriptions/acknowledged") {
      this.subscribed?.(params.get("notifications")?.get("resourceSubscriptions")?.items() ?? []);
    } else if (method === "notifications/resources/updated") {
      this.throttles.updates.pass(params.get("uri")?.text, () => this.context.notification(method, params));
    } else {
      this.context.notification(method, params);
    }
  }

  /** Over stdio a server's message names no parent call, so it may be about any that is open. */
  private parentsOf(call?: OpenCall): OpenCall[] {
    const open = this.calls
      .list()
      .map(([, each]) => each)
      .filter(({ caller }) => caller.session);
    return call && open.includes(call) ? [call] : open;
  }

  /** The oldest parent's caller that can be reached now. Undefined if the message could be for two sessions. */
  private callerFor(call?: OpenCall): Caller | undefined {
    const parents = this.parentsOf(call);
    const sessions = new Set(parents.map(({ caller }) => caller.session));
    for (const [session, until] of this.cancelled) {
      if (until < now()) this.cancelled.delete(session);
      else if (!call) sessions.add(session);
    }
    if (sessions.size > 1) return undefined;
    return (parents.find(({ caller }) => !caller.isParked) ?? parents[0])?.caller ?? this.context.idleCaller;
  }
}

function relatedTaskOf(params: Json): string | undefined {
  return params.get("_meta")?.get(RELATED_TASK)?.get("taskId")?.string;
}

/** The reference clients send no `params` in place of empty ones, and some servers insist on that. */
function unlessEmpty(params: Json): Json | undefined {
  return params.members().size > 0 ? params : undefined;
}

function refusesMeta({ code, body }: RpcError): boolean {
  return (code === INVALID_PARAMS || code === INVALID_REQUEST) && /\b(_meta|progressToken)\b/.test(body.text);
}
