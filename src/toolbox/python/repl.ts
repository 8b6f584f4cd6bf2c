import { resolve } from "node:path";
import { expandHome } from "../../config/origin.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { PAGE_CHARACTERS, pageOfText } from "../answer.ts";
import { perServer } from "../per-server.ts";
import { withProgress } from "../progress.ts";
import type { ReplArguments } from "./arguments.ts";
import { Kernel } from "./kernel.ts";
import { describeResult, describeState, describeStatus } from "./report.ts";

const MAX_KERNELS = 16;
const GO_ON = 'use the action "get_output" with';
const TAIL_CHARACTERS = 4000;

const kernelsOf = perServer(
  () => new Map<string, Kernel>(),
  (kernels) => Promise.all([...kernels.values()].map((kernel) => kernel.close())),
);

/** Only `execute` waits for its turn or starts a process. */
export async function repl(args: ReplArguments, context: ToolContext): Promise<string> {
  const kernels = kernelsOf(context);
  const { action, researchSessionID: id } = args;
  // Also awaited where it is not needed, so that an interrupt cannot overtake the code that was sent before it.
  const project = await context.project();
  if (action === "execute") return execute(args, project, context);
  const kernel = kernels.get(id);
  if (!kernel) return `There is no session "${id}".`;
  if (action === "get_state") return describeState(kernel);
  if (action === "get_output") return pageOfText(kernel.lastReport, args.offset, GO_ON) || "There is no result yet.";
  if (action === "interrupt") {
    const result = await kernel.interrupt();
    return result ? describeStatus(result) : "No code is running.";
  }
  kernels.delete(id);
  await kernel.close();
  return `Session "${id}" was reset: its process and variables are gone.`;
}

async function execute(args: ReplArguments, project: string, context: ToolContext): Promise<string> {
  const kernels = kernelsOf(context);
  const { code, projectDir, researchSessionID: id } = args;
  if (code === undefined) throw new Error('The action "execute" needs code.');
  const folder = resolve(project, expandHome(projectDir ?? ".", context.origin.userHome));
  // A kernel holds the user's variables, so none is dropped to make room.
  if (!kernels.has(id) && kernels.size >= MAX_KERNELS) {
    const open = [...kernels.keys()].join(", ");
    throw new Error(`${MAX_KERNELS} sessions are open, which is the limit. Reset one: ${open}`);
  }
  const kernel = kernels.get(id) ?? new Kernel(folder, context.origin);
  kernels.set(id, kernel);
  if (projectDir !== undefined && folder !== kernel.folder) {
    throw new Error(`Session "${id}" runs in ${kernel.folder}. Reset it, or use another name for ${folder}.`);
  }
  try {
    const result = await withProgress(kernel.execute({ ...args, code }, context.signal), context);
    kernel.lastReport = describeResult(result, args.executionLabel);
    const report = firstPage(kernel.lastReport);
    if (result.stopped || result.end || result.reply?.error) throw new Error(report);
    return report;
  } finally {
    // A session whose process has ended gives up its place, unless `get_output` has more of its last result.
    const isEmpty = !kernel.interpreter && kernel.calls === 0 && isShownWhole(kernel.lastReport);
    if (isEmpty && kernels.get(id) === kernel) kernels.delete(id);
  }
}

function isShownWhole(report: string): boolean {
  return report.length <= PAGE_CHARACTERS + TAIL_CHARACTERS;
}

/** The start of a long result, and also its end, which is where a value or a traceback is. */
function firstPage(report: string): string {
  if (isShownWhole(report)) return report;
  const tail = report.slice(-TAIL_CHARACTERS).replace(/^[\uDC00-\uDFFF]/, "");
  return `${pageOfText(report, 0, GO_ON)}\nIt ends:\n…${tail}`;
}
