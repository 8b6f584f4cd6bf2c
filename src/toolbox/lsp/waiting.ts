import { settlesWithin } from "../../time/wait.ts";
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
  let wake = (): void => {};
  const woken = new Promise<void>((resolve) => {
    wake = resolve;
  });
  work.then(wake, wake);
  signal.throwIfAborted();
  signal.addEventListener("abort", wake);
  const heartbeat = setInterval(() => context.progress(`Waiting for ${what}`), PROGRESS_MS);
  try {
    const inTime = await settlesWithin(woken, limitMs);
    signal.throwIfAborted();
    return inTime;
  } finally {
    clearInterval(heartbeat);
    signal.removeEventListener("abort", wake);
  }
}
