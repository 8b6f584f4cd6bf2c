import type { Command } from "../command.ts";
import { SELECTION_OPTIONS } from "../selection.ts";
import { tryAndShow } from "../try-servers.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Starts each server, asks for its tools and stops it again. Shows how many tools it has, how many are listed,\n" +
    "about what all would cost in tokens, and the cause of a failure. Exits 1 if any server fails.",
  options: SELECTION_OPTIONS,
  arity: [0, Number.POSITIVE_INFINITY],
  run: tryAndShow,
};
