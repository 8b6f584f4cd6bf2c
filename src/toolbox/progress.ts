import type { ToolContext } from "../tools/tool.ts";

const PROGRESS_MS = 1000;

/** Reports progress until `work` settles, so that a long call does not time out. */
export function withProgress<Result>(work: Promise<Result>, context: ToolContext, message?: string): Promise<Result> {
  const timer = setInterval(() => context.progress(message), PROGRESS_MS);
  return work.finally(() => clearInterval(timer));
}
