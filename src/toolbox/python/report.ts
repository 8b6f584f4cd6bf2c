import { firstFew } from "../../text/count.ts";
import type { ExecutionResult, Kernel } from "./kernel.ts";

const MAX_NAMES = 200;
const MARKER = /^[ \t]*\[([A-Z][A-Z0-9_-]*(?::[^\]\n]{1,80})?)\]/gm;

/** The result of `execute`: what became of the code, then each kind of output that it gave. */
export function describeResult(result: ExecutionResult, label: string | undefined): string {
  const { stdout, stderr, reply, earlierEnd, ms } = result;
  const markers = [...new Set([...stdout.matchAll(MARKER)].map(([, tag = ""]) => tag))];
  const sections = { stdout, stderr, value: reply?.value, error: reply?.error, markers: firstFew(markers, MAX_NAMES) };
  const costs = [`${Math.round(ms)} ms`, ...memory(reply?.peakBytes)].join(", ");
  return [
    ...(earlierEnd ? [`${describeLoss(earlierEnd)} This code ran in a new process.`] : []),
    `${describeStatus(result, label)} (${costs})`,
    ...Object.entries(sections).flatMap(([name, text]) => (text ? `${name}:\n${text.replace(/\r?\n$/, "")}` : [])),
  ].join("\n\n");
}

export function describeStatus({ number, stopped, end, reply }: ExecutionResult, label?: string): string {
  const status = stopped ?? (end || reply?.error ? "failed" : "finished");
  const sentence = `Execution ${number}${label ? ` (${label})` : ""} ${status}.`;
  if (end) return `${sentence} ${describeLoss(end)} The next call starts anew.`;
  return stopped ? `${sentence} Variables are kept.` : sentence;
}

export function describeState({ interpreter, folder, calls }: Kernel): string {
  if (!interpreter) return calls > 0 ? "Python is starting." : describeLoss("has ended");
  if (interpreter.end) return describeLoss(interpreter.end);
  const { program, state, executions } = interpreter;
  const activity = calls > 0 ? `Running execution ${executions}; this is from before it` : "Idle";
  return [
    `${activity}. ${[`${program} in ${folder}`, ...memory(state?.peakBytes)].join(", ")}.`,
    `Variables: ${firstFew(state?.variables ?? [], MAX_NAMES) || "none"}`,
  ].join("\n");
}

function describeLoss(end: string): string {
  return `Python ${end}, so the session's variables are lost.`;
}

function memory(bytes: number | null | undefined): string[] {
  return bytes ? [`peak memory ${Math.round(bytes / 2 ** 20)} MB`] : [];
}
