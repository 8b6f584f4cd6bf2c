import type { ToolOrigin } from "../tools/tool.ts";
import { type ProcessTree, startProcess } from "../upstreams/stdio/process.ts";

/** Starts a program that stays between calls, and so counts as one of its user's processes. */
export async function startResident(
  command: string,
  args: string[],
  cwd: string,
  { env, countProcess }: ToolOrigin,
): Promise<ProcessTree> {
  const uncount = countProcess?.();
  try {
    const child = await startProcess(command, args, { cwd, env, exited: uncount });
    // While it is idle, it must not keep this process alive. A call that waits for it does, through its timer.
    child.unref();
    return child;
  } catch (error) {
    uncount?.();
    throw error;
  }
}
