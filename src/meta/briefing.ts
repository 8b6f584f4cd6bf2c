import type { Server } from "../gateway/server.ts";
import { clipped, oneLine } from "../text/line.ts";

const OPENING_CHARS = 300;
const shown = new WeakMap<Server, "opening" | "whole">();

/** A server's instructions, unless the model has had them already. */
export function wholeInstructions(server: Server, evenIfShown = false): string | undefined {
  const text = server.instructions?.trim();
  if (!text || (shown.get(server) === "whole" && !evenIfShown)) return undefined;
  shown.set(server, "whole");
  return text;
}

/** Their start on one line, the first time that the server comes up. */
export function openingInstructions(server: Server): string | undefined {
  const text = oneLine(server.instructions ?? "");
  if (!text || shown.has(server)) return undefined;
  shown.set(server, "opening");
  return clipped(text, OPENING_CHARS);
}
