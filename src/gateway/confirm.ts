import { withInvisibleShown } from "../text/invisible.ts";
import { messageOf } from "../text/message.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { exactValue } from "../wire/exact.ts";
import { Json } from "../wire/json.ts";
import { DeclinedError, GatewayError } from "./error.ts";

/** For each argument by itself, so that a long one cannot push another out of sight. */
const ARGUMENT_CHARS = 8000;
/** Some hosts accept a form with no fields without showing it. */
const FORM = { type: "object", properties: { confirm: { type: "boolean", title: "Run it", default: true } } };

/** Returns only if the user says yes. */
export async function confirm(tool: string, args: Json, caller: Caller): Promise<void> {
  const refusal = (why: string): GatewayError => new GatewayError(`${tool} was not run: ${why}`);
  const unasked =
    "its server or the config's \"confirm\" asks for the user's approval, and the user could not be asked";
  if (!caller.capabilities.elicitation) {
    throw refusal(`${unasked}. That takes a host that supports elicitation, or a terminal.`);
  }
  const lines = [...args.members()].map(([key, value]) => `${shown(Json.of(key))}: ${shown(value)}`);
  const message = [
    lines.length > 0 ? `Run ${tool} with these arguments?` : `Run ${tool}, with no arguments?`,
    ...lines,
  ].join("\n");
  const answer = await caller
    .ask("elicitation/create", Json.of({ message, requestedSchema: FORM }), caller.cancellation)
    .catch((error) => Promise.reject(refusal(`${unasked}: ${messageOf(error)}`)));
  const ticked = answer.get("content")?.get("confirm")?.text ?? "true";
  if (answer.get("action")?.string !== "accept" || ticked !== "true") {
    throw new DeclinedError(
      `${tool} was not run: ${caller.reader === "user" ? "you declined." : "the user declined. Don't try it another way."}`,
    );
  }
}

function shown(value: Json): string {
  const text = withInvisibleShown(JSON.stringify(exactValue(value)));
  const hidden = text.length - ARGUMENT_CHARS;
  if (hidden <= 0) return text;
  return `${text.slice(0, ARGUMENT_CHARS / 2)} … (${hidden} more characters, not shown) … ${text.slice(-ARGUMENT_CHARS / 2)}`;
}
