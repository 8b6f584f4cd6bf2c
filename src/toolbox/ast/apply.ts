import { readFileSync } from "node:fs";
import { replaceFile } from "../../disk/replace.ts";
import { listed } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import { inSlices } from "../../time/slices.ts";
import { checkWritable } from "../lsp/write.ts";
import type { Plan } from "./plan.ts";

type Write = Pick<Plan, "path" | "shown" | "original" | "result">;

/** Writes each file atomically, through any link and with its mode and owner. Starts only if all can be written. */
export async function applyPlans(plans: Write[], signal: AbortSignal): Promise<void> {
  const names = new Map(plans.map(({ path, shown }) => [path, shown]));
  const edits = plans.map(({ path, original, result }) => ({ path, before: original, after: result }));
  checkWritable(edits, (path) => names.get(path) ?? path);

  // Past this point a cancellation would leave the job half done, and nobody would read the result.
  signal.throwIfAborted();
  await inSlices(plans.entries(), new AbortController().signal, ([index, plan]) => {
    try {
      if (!plan.original.equals(readFileSync(plan.path))) throw new Error("it changed after it was read");
      replaceFile(plan.path, plan.result);
    } catch (error) {
      const written = plans.slice(0, index).map(({ shown }) => shown);
      const stopped = `Stopped at ${plan.shown}, with ${index} of ${plans.length} files written: ${messageOf(error)}`;
      throw new Error([stopped, ...listed("Written", written)].join("\n"));
    }
  });
}
