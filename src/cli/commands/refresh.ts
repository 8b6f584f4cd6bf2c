import type { Command } from "../command.ts";
import { refreshCatalog } from "../refresh-catalog.ts";
import { SELECTION_OPTIONS } from "../selection.ts";
import { tryAndShow } from "../try-servers.ts";

export const command: Command = {
  synopsis: "[SERVER...]",
  about:
    "Fetches each server's tools, prompts and resources again, including lists that it once failed to answer.\n" +
    "A server that fails keeps its old catalog, and makes the exit status 1.",
  options: SELECTION_OPTIONS,
  arity: [0, Number.POSITIVE_INFINITY],
  run: (input) => tryAndShow(input, refreshCatalog),
};
