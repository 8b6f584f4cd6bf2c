import { Cancellation } from "../../wire/cancellation.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import type { IncomingRequest } from "../../wire/peer.ts";
import { QUESTIONS, withRelatedTask } from "../../wire/protocol.ts";
import type { Caller, ConnectContext } from "../upstream.ts";
import type { OpenCall } from "./channel.ts";
import { type OpenCalls, relatedTaskOf } from "./open-calls.ts";

/** A request of the server's that the host has yet to answer. */
interface Question {
  /** The calls that may be waiting for the user to answer it. */
  parents: Set<OpenCall>;
  cancellation: Cancellation;
}

const MAX_OPEN_QUESTIONS = 1000;
const HOST_TASK_METHODS = ["tasks/get", "tasks/result", "tasks/cancel"];

/** Takes a server's requests to the host whose call they belong to. */
export class Questions {
  /** The server's last request for roots, and whether a call was open to carry it to the host. */
  roots: { answer: Promise<Json>; hadCall: boolean } | undefined;
  private readonly open = new Set<Question>();
  /** Who took each question that the server put as a task, by the host's id. It can ask about no others. */
  private readonly hostTasks = new Map<string, Caller>();

  constructor(
    private readonly context: ConnectContext,
    private readonly calls: OpenCalls,
  ) {}

  /** Whether the call may be waiting for the user to answer one. */
  holdUp(call: OpenCall): boolean {
    return [...this.open].some(({ parents }) => parents.has(call));
  }

  async answer({ method, params, cancellation }: IncomingRequest, carrier?: OpenCall): Promise<Json> {
    if (method === "ping") return Json.EMPTY;
    const taskId = relatedTaskOf(params);
    // The task's handle may have been read together with its first question, and is taken in a moment later.
    if (taskId) await new Promise(setImmediate);
    const call = this.calls.ofTask(taskId) ?? carrier;
    // It must not go to whoever else happens to be calling.
    if (taskId && !call && !this.calls.ofTask("")) throw new RpcError(INVALID_PARAMS, "Nobody waits for that task.");
    const taker = HOST_TASK_METHODS.includes(method) && this.hostTasks.get(params.get("taskId")?.string ?? "");
    if (!taker && HOST_TASK_METHODS.includes(method)) throw new RpcError(INVALID_PARAMS, "No task has this id.");
    if (!taker && !QUESTIONS.has(method)) throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
    if (this.open.size >= MAX_OPEN_QUESTIONS) throw new Error(`${MAX_OPEN_QUESTIONS} requests are open already.`);
    const question: Question = {
      parents: new Set(method === "roots/list" ? [] : this.calls.parentsOf(call)),
      cancellation: new Cancellation(),
    };
    cancellation.listen((reason) => question.cancellation.cancel(reason));
    // A shared server's roots are its own, and no session's.
    const isOurs = method === "roots/list" && this.context.launch.isShared;
    const caller = taker || (isOurs ? this.context.idleCaller : this.calls.callerFor(call));
    if (!caller) {
      this.context.askedAmbiguously();
      throw new Error("Several windows are calling this server, and its request does not say whose it is. Try again.");
    }
    const answer = caller.ask(method, taskId ? withRelatedTask(params, undefined) : params, question.cancellation);
    if (method === "roots/list") {
      this.roots = { answer, hadCall: caller.session !== undefined };
      this.context.askedForRoots(answer);
    }
    this.open.add(question);
    try {
      const result = await answer;
      const hostTask = params.get("task") && result.get("task")?.get("taskId")?.string;
      if (hostTask) this.hostTasks.set(hostTask, caller);
      if (this.hostTasks.size > MAX_OPEN_QUESTIONS) this.hostTasks.delete(this.hostTasks.keys().next().value ?? "");
      return taskId ? withRelatedTask(result, taskId) : result;
    } finally {
      this.open.delete(question);
      for (const parent of question.parents) parent.timer?.restart();
    }
  }

  /** A question is withdrawn from the host when the last call that it may be about is cancelled. */
  callEnded(ended: OpenCall): void {
    if (this.open.size === 0) return;
    const { reason } = ended.cancellation;
    for (const { parents, cancellation } of this.open) {
      if (parents.delete(ended) && parents.size === 0 && reason) cancellation.cancel(reason);
    }
  }
}
