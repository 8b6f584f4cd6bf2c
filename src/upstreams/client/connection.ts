import { Deadline } from "../../time/deadline.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { INVALID_PARAMS, INVALID_REQUEST, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { Peer } from "../../wire/peer.ts";
import { type ToolDefinition, withRelatedTask } from "../../wire/protocol.ts";
import type { Caller, ConnectContext } from "../upstream.ts";
import type { Channel, OpenCall, OpenChannel } from "./channel.ts";
import { OpenCalls, relatedTaskOf } from "./open-calls.ts";
import { Questions } from "./questions.ts";
import { Throttle } from "./throttle.ts";

const TASK_CANCEL_MS = 400;
/** A call gets its timer only if it is still open after this, which spares a quick call the cost of one. */
const UNTIMED_MS = 20;

/** Sends calls on one channel and keeps their time-outs, and passes on what the server says meanwhile. */
export class Connection {
  /** Told which resources a modern server has agreed to report on. */
  subscribed: ((uris: Json[]) => void) | undefined;
  /** Told when a legacy server's notifications may have been lost. */
  missed: (() => void) | undefined;
  private channel: Channel | undefined;
  private readonly peer: Peer<OpenCall>;
  private lastToken = 0;
  private readonly calls: OpenCalls;
  readonly questions: Questions;
  private readonly throttles = { logs: new Throttle(), progress: new Throttle(), updates: new Throttle() };
  /** The `tasks/cancel` requests that are on their way. */
  private readonly taskCancels = new Set<Promise<unknown>>();
  private timing: NodeJS.Timeout | undefined;
  private junk = "";
  private takesMeta = true;
  private closing: Promise<void> | undefined;

  constructor(readonly context: ConnectContext) {
    this.calls = new OpenCalls(context.idleCaller);
    this.questions = new Questions(context, this.calls);
    this.peer = new Peer<OpenCall>((message, call) => this.channel?.send(message, call), {
      request: (request, call) => this.questions.answer(request, call),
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
      this.calls.end(token, call);
      this.questions.callEnded(call);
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
    if (this.questions.holdUp(call) || this.context.backpressure.wasCongestedWithin(limitMs)) {
      call.timer?.restart();
      return;
    }
    const limit = seconds(limitMs);
    call.cancellation.cancel(new Error(`timed out after ${limit} of silence (callTimeoutMs)${this.evidence()}`));
  }

  private notified(method: string, given: Json, carrier?: OpenCall): void {
    const taskId = relatedTaskOf(given);
    const call = this.calls.ofTask(taskId) ?? carrier;
    const params = taskId ? withRelatedTask(given, undefined) : given;
    if (method === "notifications/tasks/status") {
      // A server may announce every step, and only these are worth a poll before its time.
      if (params.get("status")?.string !== "working") this.calls.ofTask(params.get("taskId")?.string)?.wake?.();
    } else if (method === "notifications/progress") {
      const token = Number(params.get("progressToken")?.text.replaceAll('"', ""));
      this.calls.get(token)?.timer?.restart();
      this.throttles.progress.pass(token, () => this.calls.get(token)?.caller.notify(method, params));
    } else if (method === "notifications/message" || method === "notifications/elicitation/complete") {
      // It may be a late word about another user's call.
      if (!call && this.context.launch.crossesUsers) return;
      if ((call || !taskId) && this.throttles.logs.admits()) this.calls.callerFor(call)?.notify(method, params);
    } else if (method === "notifications/subscriptions/acknowledged") {
      this.subscribed?.(params.get("notifications")?.get("resourceSubscriptions")?.items() ?? []);
    } else if (method === "notifications/resources/updated") {
      this.throttles.updates.pass(params.get("uri")?.text, () => this.context.notification(method, params));
    } else {
      this.context.notification(method, params);
    }
  }
}

/** The reference clients send no `params` in place of empty ones, and some servers insist on that. */
function unlessEmpty(params: Json): Json | undefined {
  return params.members().size > 0 ? params : undefined;
}

function refusesMeta({ code, body }: RpcError): boolean {
  return (code === INVALID_PARAMS || code === INVALID_REQUEST) && /\b(_meta|progressToken)\b/.test(body.text);
}
