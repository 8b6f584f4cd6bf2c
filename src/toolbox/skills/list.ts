import { join, relative } from "node:path";
import { clipped, oneLine } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { checkReadable, realPath } from "../access.ts";
import { readText } from "../omc/files.ts";
import { filesBelow } from "../omc/files-below.ts";
import { claudeConfigFolder, findProject } from "../omc/project.ts";
import { section } from "../omc/section.ts";
import { parseSkill, type Skill } from "./front-matter.ts";

type Scope = "project" | "user";
type Found = Skill & { scope: Scope; folder: string; file: string };

const MAX_LISTED = 1000;
const MAX_DESCRIPTION_CHARS = 1024;

/** Of two skills with one id, that of the earlier scope wins. */
export async function listSkills(scopes: readonly Scope[], context: ToolContext, given?: string): Promise<string> {
  const skills = new Map<string, Found>();
  const searched: string[] = [];
  const skipped: string[] = [];
  for (const scope of scopes) {
    for (const folder of scope === "user" ? userFolders(context) : await projectFolders(context, given)) {
      if (searched.includes(folder)) continue;
      searched.push(folder);
      try {
        // A cloned repository can bring its skills folder as a link to anywhere.
        if (scope === "project" && realPath(folder) !== folder)
          await checkReadable(folder, context, [join(folder, "../..")]);
      } catch (error) {
        skipped.push(messageOf(error));
        continue;
      }
      for (const file of await filesBelow(folder, /\.md$/i, skipped, context.signal)) {
        try {
          const skill = parseSkill(readText(file) ?? "");
          const winner = skills.get(skill.id);
          if (winner) throw new Error(`${winner.file} has the same id, ${skill.id}`);
          skills.set(skill.id, { ...skill, scope, folder, file });
        } catch (error) {
          skipped.push(`${file}: ${messageOf(error)}`);
        }
      }
    }
  }
  const blocks = searched.flatMap((folder) => {
    const own = [...skills.values()].filter((skill) => skill.folder === folder);
    return section(`Skills in ${folder}`, own.map(describe), MAX_LISTED);
  });
  if (blocks.length === 0) blocks.push(`No skills in ${searched.join(", ")}.`);
  return [...blocks, ...section("Skipped", skipped.sort())].join("\n\n");
}

function userFolders({ origin }: ToolContext): string[] {
  return [join(origin.userHome, ".omc", "skills"), join(claudeConfigFolder(origin), "skills", "omc-learned")];
}

/** A subfolder's own skills come before those at the project's root. */
async function projectFolders(context: ToolContext, given: string | undefined): Promise<string[]> {
  const { directory, root } = await findProject(context, given).catch((error) => {
    throw new Error(messageOf(error).replace("as workingDirectory", "as projectRoot"), { cause: error });
  });
  return [directory, root].flatMap((folder) => [join(folder, ".omc", "skills"), join(folder, ".agents", "skills")]);
}

function describe({ id, name, description, triggers, tags, scope, folder, file }: Found): string {
  const head = `- ${id} (${scope}, ${relative(folder, file)}) ${name}: ${clipped(description, MAX_DESCRIPTION_CHARS)}`;
  const tagged = tags.length > 0 ? `; tags: ${tags.join(", ")}` : "";
  return `${oneLine(head)}\n  ${oneLine(`triggers: ${triggers.join(", ")}${tagged}`)}`;
}
