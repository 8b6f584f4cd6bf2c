import { messageOf } from "../../text/message.ts";
import { settlesWithin } from "../../time/wait.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from "../../wire/errors.ts";
import { Json } from "../../wire/json.ts";
import { TASK_NEWS, withRelatedTask } from "../../wire/protocol.ts";
import { SessionLostError, StateLostError } from "../upstream.ts";
import type { OpenCall } from "./channel.ts";

const DEFAULT_POLL_MS = 1000;
const MIN_POLL_MS = 20;
/** The pause after a failed request, which doubles with each further one. */
const RETRY_MS = 500;
const MAX_RETRY_MS = 8000;

/** The connection that a task was created on. */
export interface TaskLink {
  send(method: string, params: Json): Promise<Json>;
  /** Sends `tasks/cancel`, which must go out although the call is over. */
  cancel(params: Json): void;
  callTimeoutMs: number;
}

/** A task of either dialect, followed to its end. To the rest of the gateway it is one long call. */
export class ServerTask {
  private readonly isModern: boolean;
  private state: Json;
  private readonly params: Json;
  private isOver = false;
  /** The keys of a modern task's questions. A server lists one until it has taken in the answer. */
  private readonly asked = new Map<string, Cancellation>();
  private readonly answers = new Map<string, Json>();
  /** A legacy task's `tasks/result`, which also carries its questions. */
  private outcome: Promise<Json | Error> | undefined;
  private hasOutcome = false;
  private isWoken = false;
  /** The requests that have failed since the last that was answered. */
  private failures: unknown[] = [];

  constructor(
    private readonly link: TaskLink,
    private readonly call: OpenCall,
    created: Json,
    envelope: Json | undefined,
  ) {
    this.isModern = created.get("resultType")?.string === "task";
    this.state = this.isModern ? created : (created.get("task") ?? Json.EMPTY);
    const _meta = this.isModern ? envelope?.with({ progressToken: undefined }) : undefined;
    this.params = Json.object({ taskId: this.state.get("taskId"), _meta });
  }

  /** Resolves to the call's own result, or rejects with its own error. */
  async follow(): Promise<Json> {
    const { cancellation } = this.call;
    cancellation.listen(() => {
      if (!this.isOver) this.link.cancel(this.params);
      this.wake();
    });
    try {
      for (let isHandle = true; ; ) {
        this.call.caller.notify(
          "notifications/progress",
          Json.object({ [TASK_NEWS]: true, message: this.state.get("statusMessage")?.string }),
        );
        // A modern task's handle holds neither its result nor its questions.
        const lacksDetails = isHandle && this.isModern && this.status !== "working";
        const result = lacksDetails ? undefined : this.isModern ? this.readModern() : await this.readLegacy();
        if (result) return result;
        if (!lacksDetails || this.failures.length > 0) await this.pause();
        try {
          if (!this.hasOutcome && !this.isOver) await this.poll();
          isHandle = false;
        } catch (error) {
          this.failed(error);
        }
      }
    } catch (error) {
      cancellation.cancel(error as Error);
      throw error;
    } finally {
      for (const question of this.asked.values()) question.cancel(new Error("its task is over"));
    }
  }

  private get status(): string | undefined {
    return this.state.get("status")?.string;
  }

  private async poll(): Promise<void> {
    for (const [key, answer] of this.answers) {
      await this.link.send("tasks/update", this.params.with({ inputResponses: Json.object({ [key]: answer }) }));
      this.answers.delete(key);
    }
    this.state = await this.fetch("tasks/get");
    this.failures = [];
    this.call.timer?.restart();
  }

  /** A connection can go silent, as after a change of network. So the request is repeated, and the first answer counts. */
  private async fetch(method: string): Promise<Json> {
    let answer = this.link.send(method, this.params);
    while (!(await settlesWithin(answer, this.link.callTimeoutMs / 4)))
      answer = Promise.race([answer, this.link.send(method, this.params)]);
    return answer;
  }

  /** The work goes on at the server, so it is given up only if the server has forgotten it, or the call times out. */
  private failed(error: unknown): void {
    const isForgotten =
      error instanceof RpcError
        ? [INVALID_PARAMS, METHOD_NOT_FOUND].includes(error.code)
        : error instanceof SessionLostError || error instanceof StateLostError;
    if (!isForgotten && !this.call.cancellation.reason) return void this.failures.push(error);
    const before = isForgotten ? [] : this.failures.slice(-1);
    // The tool has started, so this must pass neither for the tool's error nor for a call that never ran.
    throw new Error(`its task could not be followed: ${[error, ...before].map(messageOf).join("\nBefore that: ")}`);
  }

  private async pause(): Promise<void> {
    const wanted = Number(this.state.get(this.isModern ? "pollIntervalMs" : "pollInterval")?.text);
    const { length: failures } = this.failures;
    const least = failures > 0 ? Math.min(RETRY_MS * 2 ** (failures - 1), MAX_RETRY_MS) : MIN_POLL_MS;
    const ms = Math.min(Math.max(wanted >= 0 ? wanted : DEFAULT_POLL_MS, least), this.link.callTimeoutMs / 2);
    const woken = new Promise<void>((wake) => {
      this.call.wake = wake;
    });
    if (!this.isWoken) await settlesWithin(woken, ms);
    this.isWoken = false;
  }

  private wake(): void {
    this.isWoken = true;
    this.call.wake?.();
  }

  private readModern(): Json | undefined {
    const { state, status } = this;
    if (status === "working" || status === "input_required") return void this.ask(state.get("inputRequests"));
    this.isOver = true;
    const [result, error] = [state.get("result"), state.get("error")];
    if (status === "completed" && result?.kind === "object") return result.with({ resultType: "complete" });
    throw status === "failed" && error ? RpcError.from(error) : this.endedEmpty();
  }

  private async readLegacy(): Promise<Json | undefined> {
    const { status } = this;
    if (status === "working" && !this.hasOutcome) return undefined;
    this.isOver = status !== "input_required";
    if (status === "cancelled") throw this.endedEmpty();
    this.outcome ??= (this.isOver ? this.fetch("tasks/result") : this.link.send("tasks/result", this.params))
      .catch((error: Error) => error)
      .then((outcome) => {
        // A request that is dropped is sent again. That may happen any number of times while the user thinks.
        if (outcome instanceof Json || outcome instanceof RpcError) {
          this.hasOutcome = true;
          this.wake();
        } else this.outcome = undefined;
        return outcome;
      });
    if (!this.isOver && !this.hasOutcome) return undefined;
    const outcome = await this.outcome;
    this.isOver = true;
    if (outcome instanceof Json) return withRelatedTask(outcome, undefined);
    if (!(outcome instanceof RpcError)) return void this.failed(outcome);
    // Some servers store no result for a failed task, and say why only in its status.
    const why = status === "failed" && this.state.get("statusMessage")?.string;
    throw why && !outcome.message.includes(why) ? outcome.with({ message: `${outcome.message}\n${why}` }) : outcome;
  }

  private ask(requests: Json = Json.EMPTY): void {
    for (const [key, question] of this.asked) if (!requests.get(key)) question.cancel(new Error("it was withdrawn"));
    for (const [key, request] of requests.members()) {
      if (this.asked.has(key)) continue;
      const question = new Cancellation();
      const method = request.get("method")?.string ?? "";
      this.asked.set(key, question);
      this.call.caller.ask(method, request.get("params") ?? Json.EMPTY, question).then(
        (answer) => {
          this.answers.set(key, answer);
          this.wake();
        },
        (error) => {
          if (question.reason) return;
          this.call.cancellation.cancel(
            new Error(`it cannot go on without an answer to ${method}: ${messageOf(error)}`),
          );
        },
      );
    }
  }

  private endedEmpty(): Error {
    const why = this.state.get("statusMessage")?.string;
    return new Error(`its task ended as ${JSON.stringify(this.status)}, with no result${why ? `: ${why}` : ""}`);
  }
}
