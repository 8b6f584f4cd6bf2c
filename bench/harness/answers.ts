// Requests whose answers are checked: a fast wrong answer must not become a figure.
import { isDeepStrictEqual } from "node:util";
import type { Connection, ToolResult } from "./connection.ts";
import type { Contender } from "./contenders.ts";
import type { Payload } from "./payloads.ts";

export class WrongAnswer extends Error {}

export const QUERY = "create an issue";

export async function checkedList(contender: Contender, connection: Connection): Promise<void> {
  const names = await connection.listTools();
  if (names.length < contender.listsAtLeast) throw new WrongAnswer(`it listed only: ${names.join(", ")}`);
}

export async function checkedEcho(contender: Contender, connection: Connection, text: string): Promise<void> {
  if (contender.smallCall) return contender.smallCall(connection);
  const answer = await connection.call(contender.toolCall("echo", { text }));
  if (answer !== text) throw new WrongAnswer(`it echoed "${text}" as "${answer}"`);
}

/** `answer` is what `discover` said to QUERY. */
export function checkSearch(answer: string): void {
  if (!/^\S*issue/i.test(answer)) throw new WrongAnswer(`it answered "${QUERY}" with:\n${answer}`);
}

/** How long the result took to come, which leaves out the check. */
export async function checkedRead(contender: Contender, connection: Connection, payload: Payload): Promise<number> {
  const start = performance.now();
  const result = await connection.result(contender.toolCall("read", { file: payload.file }));
  const ms = performance.now() - start;
  // Another gateway may write its own text beside structured content, as long as that is intact.
  const ownText = contender.foreign && payload.result.structuredContent;
  const compared = ({ content, structuredContent }: ToolResult): unknown => [ownText ? [] : content, structuredContent];
  const [got, sent] = [compared(result), compared(payload.result)];
  // The first comparison is the quick one for many objects; the second allows their keys another order.
  const same =
    (result.structuredContent && JSON.stringify(got) === JSON.stringify(sent)) || isDeepStrictEqual(got, sent);
  if (!same)
    throw new WrongAnswer(`it changed ${payload.label}: ${firstDifference(JSON.stringify(sent), JSON.stringify(got))}`);
  return ms;
}

function firstDifference(sent: string, got: string): string {
  let at = 0;
  while (at < sent.length && sent[at] === got[at]) at++;
  const around = (text: string): string => text.slice(Math.max(0, at - 20), at + 20);
  return `at character ${at}, …${around(sent)}… became …${around(got)}…`;
}
