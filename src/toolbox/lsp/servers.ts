import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { LANGUAGES } from "./languages.ts";
import { launchFor } from "./launch.ts";
import { runningServers } from "./pool.ts";

export async function listServers(context: ToolContext): Promise<string> {
  const project = await context.project();
  const installed: string[] = [];
  const missing: string[] = [];
  for (const language of LANGUAGES) {
    const extensions = Object.keys(language.ids).join(" ");
    await launchFor(language, project, context.origin).then(
      ({ command }) => installed.push(`  ${language.name}: ${command} (${extensions})`),
      (error) => missing.push(`  ${messageOf(error)} (${extensions})`),
    );
  }
  const running = runningServers(context).map(({ spec, root }) => `  ${spec.program} in ${root}`);
  return Object.entries({ Installed: installed, Missing: missing, Running: running })
    .filter(([, lines]) => lines.length > 0)
    .map(([heading, lines]) => [`${heading}:`, ...lines].join("\n"))
    .join("\n\n");
}
