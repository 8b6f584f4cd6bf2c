import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import type { Answer } from "../answer.ts";
import { allLanguages } from "./configured.ts";
import { launchFor } from "./launch.ts";
import { runningServers } from "./pool.ts";

export async function listServers(_args: object, context: ToolContext): Promise<Answer> {
  const project = await context.project();
  const installed: string[] = [];
  const missing: string[] = [];
  for (const language of allLanguages(context)) {
    const extensions = Object.keys(language.ids).join(" ");
    await launchFor(language, project, context).then(
      ({ command }) => installed.push(`  ${language.name}: ${command} (${extensions})`),
      (error) => missing.push(`  ${messageOf(error)} (${extensions})`),
    );
  }
  const running = runningServers(context).map(({ spec, root }) => `  ${spec.program} in ${root}`);
  const text = Object.entries({ Installed: installed, Missing: missing, Running: running })
    .filter(([, lines]) => lines.length > 0)
    .map(([heading, lines]) => [`${heading}:`, ...lines].join("\n"))
    .join("\n\n");
  return { text };
}
