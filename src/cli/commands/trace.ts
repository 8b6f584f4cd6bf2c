import { watch } from "node:fs";
import { basename } from "node:path";
import { listenersOf, runFolder } from "../../ipc/addresses.ts";
import type { TraceEvent } from "../../serve/control.ts";
import { counted } from "../../text/count.ts";
import { clipped, oneLine } from "../../text/line.ts";
import { settlesWithin } from "../../time/wait.ts";
import type { Json } from "../../wire/json.ts";
import type { Command } from "../command.ts";
import { follow } from "../running.ts";
import { note, print, printJson, styled } from "../terminal/output.ts";

const LINE_CHARS = 600;
const ANSWER_MS = 2000;

export const command: Command = {
  synopsis: "[SERVER]",
  about:
    "Follows the calls of all windows as they happen, until Ctrl+C: arguments, result and time, with secrets masked.\n" +
    "Nothing is recorded unless this runs. With --json, prints a line for each event.",
  arity: [0, 1],
  async run({ args: [wanted], origin, json }) {
    const heard = (message: Json): void => {
      const event = message.value as TraceEvent;
      if (wanted && event.server?.toLowerCase() !== wanted.toLowerCase()) return;
      if (json) printJson(message);
      else printEvent(event);
    };
    const followed = new Set<string>();
    const followNew = (): Promise<void>[] =>
      listenersOf("window", origin)
        .filter(({ file }) => !followed.has(file) && followed.add(file))
        .map((listener) => follow(listener, origin, heard));
    watch(runFolder(origin), () => void Promise.allSettled(followNew()));
    const following = followNew();
    await settlesWithin(Promise.allSettled(following), ANSWER_MS);
    note(
      styled(
        "dim",
        `Following ${counted(listenersOf("window", origin).length, "window")}, and those that open. Ctrl+C stops.`,
      ),
    );
    // The reader of a pipe may leave, as `head` does.
    await new Promise((resolve) => process.stdout.once("error", resolve));
    process.exit(0);
  },
};

function printEvent({ window, project, call, tool, args, ms, result, error }: TraceEvent): void {
  const where = styled("dim", `${new Date().toTimeString().slice(0, 8)} ${basename(project)} ${window}#${call} `);
  const shown = (text: string): string => ` ${clipped(oneLine(text), LINE_CHARS)}`;
  if (ms === undefined) print(where, "→ ", styled("bold", tool), shown(args));
  else {
    const hasFailed = error !== undefined || /"isError":\s*true/.test(result ?? "");
    print(
      where,
      "← ",
      styled(hasFailed ? "red" : "green", tool),
      styled("dim", ` ${Math.round(ms)} ms`),
      shown(error ?? result ?? ""),
    );
  }
}
