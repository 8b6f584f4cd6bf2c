import { inSlices } from "../../time/slices.ts";
import type { ToolContext } from "../../tools/tool.ts";
import type { Answer } from "../answer.ts";
import { realOrSame } from "../folders.ts";
import { writeAndCheck } from "../lsp/new-problems.ts";
import { runningServers } from "../lsp/pool.ts";
import { byWorkspace } from "../lsp/workspace.ts";
import { writeEach } from "../write.ts";
import type { Plan } from "./plan.ts";

/** Writes all files or none, and reports the new problems in those whose language server is already running. */
export async function applyPlans(plans: Plan[], context: ToolContext): Promise<Answer | undefined> {
  const names = new Map(plans.map(({ path, shown }) => [path, shown]));
  const edits = plans.map(({ path, original, result }) => ({ path, before: original, after: result }));
  const steps = writeEach(edits, (path) => names.get(path) ?? path);
  // There may be thousands of files, so other calls run meanwhile. A cancellation must not stop it halfway.
  const write = (): Promise<void> => inSlices(steps, new AbortController().signal, () => {});

  const running = runningServers(context);
  const real = running.length > 0 ? [...names.keys()].map(realOrSame) : [];
  const paths = (await byWorkspace(real, context))
    .filter(({ language, root }) => running.some((each) => each.language.id === language.id && each.root === root))
    .flatMap(({ files }) => files);
  context.signal.throwIfAborted();
  if (paths.length === 0) return void (await write());
  const served = new Set(paths);
  const unserved = real.filter((path) => !served.has(path));
  return writeAndCheck({ paths, unchecked: [[unserved, "no language server is running for it"]], write }, context);
}
