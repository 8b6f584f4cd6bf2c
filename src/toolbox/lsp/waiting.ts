import { now, settlesWithin } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";

const PROGRESS_MS = 1000;

/** Waits until `work` settles or `limitMs` pass, and says which. Reports progress, and throws on cancellation. */
export async function waitFor(
  work: Promise<unknown>,
  what: string,
  context: ToolContext,
  limitMs: number = Number.POSITIVE_INFINITY,
): Promise<boolean> {
  const { signal } = context;
  const deadline = now() + limitMs;
  let wake = (): void => {};
  const woken = new Promise<void>((resolve) => {
    wake = resolve;
  });
  work.then(wake, wake);
  signal.throwIfAborted();
  signal.addEventListener("abort", wake);
  try {
    while (!(await settlesWithin(woken, Math.min(PROGRESS_MS, deadline - now())))) {
      if (now() >= deadline) return false;
      context.progress(`Waiting for ${what}`);
    }
    signal.throwIfAborted();
    return true;
  } finally {
    signal.removeEventListener("abort", wake);
  }
}
