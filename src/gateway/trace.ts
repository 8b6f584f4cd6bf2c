import type { Json } from "../wire/json.ts";
import type { Gateway, TracedCall } from "./gateway.ts";

/** Errors that have been traced where they arose. */
const traced = new WeakSet<object>();

export function trace({ tracers }: Gateway, call: TracedCall): void {
  if (call.error instanceof Error) traced.add(call.error);
  for (const tracer of tracers) tracer(call);
}

/** For a call that failed before it was sent, such as one to a server that cannot start. */
export function traceUnsent(gateway: Gateway, tool: string, args: Json, error: unknown): void {
  if (gateway.tracers.size === 0 || traced.has(error as object)) return;
  const call = { call: ++gateway.lastCall, server: gateway.serversFor(tool)[0]?.name, tool, args };
  trace(gateway, call);
  trace(gateway, { ...call, ms: 0, error, wasNotSent: true });
}
