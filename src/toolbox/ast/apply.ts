import { access, constants, readFile, stat } from "node:fs/promises";
import { replaceFile } from "../../disk/replace.ts";
import { listed } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import type { Plan } from "./plan.ts";

type Write = Pick<Plan, "path" | "shown" | "original" | "result">;

/** Writes each file atomically, through any link and with its mode and owner. Starts only if all can be written. */
export async function applyPlans(plans: Write[], signal: AbortSignal): Promise<void> {
  const obstacles: string[] = [];
  for (const plan of plans) await check(plan).catch((error) => obstacles.push(`${plan.shown}: ${messageOf(error)}`));
  if (obstacles.length > 0)
    throw new Error(listed("Nothing was written, because of these files", obstacles).join("\n"));

  // Past this point a cancellation would leave the job half done, and nobody would read the result.
  signal.throwIfAborted();
  for (const [index, plan] of plans.entries()) {
    try {
      await check(plan);
      replaceFile(plan.path, plan.result);
    } catch (error) {
      const written = plans.slice(0, index).map(({ shown }) => shown);
      const stopped = `Stopped at ${plan.shown}, with ${index} of ${plans.length} files written: ${messageOf(error)}`;
      throw new Error([stopped, ...listed("Written", written)].join("\n"));
    }
  }
}

async function check({ path, original }: Write): Promise<void> {
  // A rename would replace even a read-only file.
  if (((await stat(path)).mode & 0o222) === 0) throw new Error("it is read-only");
  await access(path, constants.W_OK);
  if (!original.equals(await readFile(path))) throw new Error("it changed after it was read");
}
