import { settlesWithin } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { withProgress } from "../progress.ts";

/** Waits until `work` settles or `limitMs` pass, and says which. Reports progress, and throws on cancellation. */
export async function waitFor(
  work: Promise<unknown>,
  what: string,
  context: ToolContext,
  limitMs: number = Number.POSITIVE_INFINITY,
): Promise<boolean> {
  const { signal } = context;
  let wake = (): void => {};
  const woken = new Promise<void>((resolve) => {
    wake = resolve;
  });
  work.then(wake, wake);
  signal.throwIfAborted();
  signal.addEventListener("abort", wake);
  try {
    const inTime = await withProgress(settlesWithin(woken, limitMs), context, `Waiting for ${what}`);
    signal.throwIfAborted();
    return inTime;
  } finally {
    signal.removeEventListener("abort", wake);
  }
}
