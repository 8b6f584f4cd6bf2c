import { clipped, oneLine } from "../../text/line.ts";
import { seconds } from "../../time/wait.ts";
import type { JsonObject } from "../omc/json.ts";

const MAX_FIELD_CHARS = 200;

/** An event on one line. It shows whatever fields there are, so it also suits kinds that we don't know. */
export function eventLine({ t, event, agent, ...fields }: JsonObject): string {
  const time = typeof t === "number" ? seconds(t * 1000) : "?";
  const who = agent === undefined || agent === "system" ? [] : [`[${shown(agent)}]`];
  const details = Object.entries(fields).map(([key, value]) => `${shown(key)}=${shown(value)}`);
  return [time, ...who, shown(event), clipped(details.join(", "), 5 * MAX_FIELD_CHARS)].join(" ").trimEnd();
}

/** A field that may be missing, long or of any type, as a few words. */
export function shown(value: unknown): string {
  if (value === undefined) return "?";
  return clipped(oneLine(typeof value === "string" ? value : JSON.stringify(value)), MAX_FIELD_CHARS);
}
