import { withInvisibleShown } from "../text/invisible.ts";
import { messageOf } from "../text/message.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { exactValue } from "../wire/exact.ts";
import { Json } from "../wire/json.ts";
import { DeclinedError, GatewayError } from "./error.ts";

/** For each argument by itself, so that a long one cannot push another out of sight. */
const ARGUMENT_CHARS = 8000;

export interface Confirmation {
  message: string;
  /** The label of the box to tick. */
  title: string;
  /** How an error begins. */
  refusal: string;
  /** Why the user has to be asked. */
  reason: string;
}

/** Returns only if the user says yes to a call. */
export function confirm(tool: string, args: Json, caller: Caller): Promise<void> {
  const lines = [...args.members()].map(([key, value]) => `${shown(Json.of(key))}: ${shown(value)}`);
  const question = lines.length > 0 ? `Run ${tool} with these arguments?` : `Run ${tool}, with no arguments?`;
  return askToConfirm(caller, {
    message: [question, ...lines].join("\n"),
    title: "Run it",
    refusal: `${tool} was not run`,
    reason: "its server or the config's \"confirm\" asks for the user's approval",
  });
}

/** Returns only if the user says yes. */
export async function askToConfirm(caller: Caller, { message, title, refusal, reason }: Confirmation): Promise<void> {
  const unasked = `${refusal}: ${reason}, and the user could not be asked`;
  if (!caller.capabilities.elicitation) {
    throw new GatewayError(`${unasked}. That takes a host that supports elicitation, or a terminal.`);
  }
  // Some hosts accept a form with no fields without showing it.
  const requestedSchema = { type: "object", properties: { confirm: { type: "boolean", title, default: true } } };
  const answer = await caller
    .ask("elicitation/create", Json.of({ message, requestedSchema }), caller.cancellation)
    .catch((error) => Promise.reject(new GatewayError(`${unasked}: ${messageOf(error)}`)));
  const ticked = answer.get("content")?.get("confirm")?.text ?? "true";
  if (answer.get("action")?.string !== "accept" || ticked !== "true") {
    throw new DeclinedError(
      `${refusal}: ${caller.reader === "user" ? "you declined." : "the user declined. Don't try it another way."}`,
    );
  }
}

function shown(value: Json): string {
  const text = withInvisibleShown(JSON.stringify(exactValue(value)));
  const hidden = text.length - ARGUMENT_CHARS;
  if (hidden <= 0) return text;
  return `${text.slice(0, ARGUMENT_CHARS / 2)} … (${hidden} more characters, not shown) … ${text.slice(-ARGUMENT_CHARS / 2)}`;
}
