import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, paragraphs } from "../answer.ts";
import { realOrSame } from "../folders.ts";
import { added } from "../lsp/apply.ts";
import { checkWithServers, newReport, skip } from "../lsp/check.ts";
import { findingsAnswer, worstFirst } from "../lsp/format.ts";
import { runningServers } from "../lsp/pool.ts";
import { byWorkspace } from "../lsp/workspace.ts";

const MAX_CHECKED = 100;
const MAX_SHOWN = 100;

/** Runs `write`, and tells the problems that it brought into those files whose language server already runs. */
export async function withNewProblems(
  paths: string[],
  context: ToolContext,
  write: () => Promise<void>,
): Promise<Answer | undefined> {
  const running = runningServers(context);
  const real = running.length > 0 ? paths.map(realOrSame) : [];
  const served = (await byWorkspace(real, context))
    .filter(({ language, root }) => running.some((each) => each.language.id === language.id && each.root === root))
    .flatMap(({ files }) => files);
  if (served.length === 0) return void (await write());

  const [before, after] = [await newReport(context), await newReport(context)];
  await checkWithServers(served.slice(0, MAX_CHECKED), before, context);
  await write();
  after.gaps.push(...before.gaps);
  await checkWithServers([...before.checked], after, context);
  skip(after, served.slice(MAX_CHECKED), `over the limit of ${MAX_CHECKED} files`);
  const isServed = new Set(served);
  const unserved = real.filter((path) => !isServed.has(path));
  skip(after, unserved, "no language server is running for it");

  const introduced = worstFirst(
    [...after.findings].map(([path, all]) => [path, added(before.findings.get(path) ?? [], all, {})]),
  );
  const findings = findingsAnswer(introduced.slice(0, MAX_SHOWN), after.show);
  const checkedFiles = after.checked.size;
  const count = introduced.length > 0 ? counted(introduced.length, "new problem") : "No new errors or warnings";
  const notChecked = after.gaps.length > 0 ? after.gaps : undefined;
  return {
    text: paragraphs(
      checkedFiles > 0 && `${count} in ${counted(checkedFiles, "checked file")}.\n${findings.text}`.trimEnd(),
      notChecked && `Not checked:\n${notChecked.join("\n")}`,
    ),
    data: { checkedFiles, newProblems: checkedFiles > 0 ? findings.files : undefined, notChecked },
    notes: [
      ...(introduced.length > MAX_SHOWN ? [`The first ${MAX_SHOWN} new problems are shown.`] : []),
      ...after.notes,
    ],
  };
}
