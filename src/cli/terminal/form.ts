import pLimit from "p-limit";
import type { Cancellation } from "../../wire/cancellation.ts";
import { Json } from "../../wire/json.ts";
import { type Field, fieldsOf, readAnswer } from "./form-field.ts";
import { askLine, askYesNo, note, styled } from "./output.ts";

const oneAtATime = pLimit(1);
const CANCELLED: Json = Json.of({ action: "cancel" });
const DECLINED: Json = Json.of({ action: "decline" });

/** Answers `elicitation/create` at the prompt. */
export function askForm(params: Json, cancellation: Cancellation): Promise<Json> {
  return oneAtATime(async () => {
    const fields = fieldsOf(params.get("requestedSchema")?.value);
    note(styled("bold", params.get("message")?.string ?? "The server has a question."));
    const [first] = fields;
    if (!first || (fields.length === 1 && first.schema.type === "boolean")) {
      const yes = await askYesNo(first?.label ?? "Go ahead?", cancellation);
      if (first) return accepted({ [first.name]: yes });
      return yes ? accepted({}) : DECLINED;
    }
    note(styled("dim", "Ctrl+D cancels."));
    const answers: [string, unknown][] = [];
    for (const field of fields) {
      const answer = await askField(field, cancellation);
      if (!answer) return CANCELLED;
      answers.push([field.name, answer.value]);
    }
    return accepted(Object.fromEntries(answers));
  });
}

async function askField(field: Field, cancellation: Cancellation): Promise<{ value: unknown } | undefined> {
  if (field.description) note(styled("dim", field.description));
  for (;;) {
    const line = await askLine(`${field.label}${field.hint ? ` (${field.hint})` : ""}:`, cancellation);
    if (line === undefined) return undefined;
    const answer = readAnswer(field, line);
    if ("value" in answer) return answer;
    note(styled("yellow", answer.problem));
  }
}

function accepted(content: Record<string, unknown>): Json {
  return Json.of({ action: "accept", content });
}
