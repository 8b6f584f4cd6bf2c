import { now } from "../../time/wait.ts";
import type { Json } from "../../wire/json.ts";
import { RELATED_TASK } from "../../wire/protocol.ts";
import { Table } from "../../wire/table.ts";
import type { Caller } from "../upstream.ts";
import type { OpenCall } from "./channel.ts";

const CANCELLED_WORK_MS = 10_000;

/** The calls that are open on one connection, by progress token, and which of them a server's message belongs to. */
export class OpenCalls extends Table<number, OpenCall> {
  /** The sessions whose cancelled calls the server may still be working on, and until when. */
  private readonly cancelled = new Map<object, number>();

  constructor(private readonly idleCaller: Caller) {
    super();
  }

  end(token: number, { cancellation, caller }: OpenCall): void {
    this.delete(token);
    if (cancellation.reason && caller.session) this.cancelled.set(caller.session, now() + CANCELLED_WORK_MS);
  }

  ofTask(taskId: string | undefined): OpenCall | undefined {
    return taskId === undefined ? undefined : this.list().find(([, call]) => call.taskId === taskId)?.[1];
  }

  /** Over stdio a server's message names no parent call, so it may be about any that is open. */
  parentsOf(call?: OpenCall): OpenCall[] {
    const open = this.list()
      .map(([, each]) => each)
      .filter(({ caller }) => caller.session);
    return call && open.includes(call) ? [call] : open;
  }

  /** The oldest parent's caller that can be reached now. Undefined if the message could be for two sessions. */
  callerFor(call?: OpenCall): Caller | undefined {
    const parents = this.parentsOf(call);
    const sessions = new Set(parents.map(({ caller }) => caller.session));
    for (const [session, until] of this.cancelled) {
      if (until < now()) this.cancelled.delete(session);
      else if (!call) sessions.add(session);
    }
    if (sessions.size > 1) return undefined;
    return (parents.find(({ caller }) => !caller.isParked) ?? parents[0])?.caller ?? this.idleCaller;
  }
}

export function relatedTaskOf(params: Json): string | undefined {
  return params.get("_meta")?.get(RELATED_TASK)?.get("taskId")?.string;
}
