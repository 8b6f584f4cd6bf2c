import { isDeepStrictEqual } from "node:util";
import { editJsonc, editJsoncFile } from "../../config/edit.ts";
import { entryOf, pathTo } from "../../config/entry-path.ts";
import { ConfigError } from "../../config/error.ts";
import { parseJsonc, readText } from "../../config/jsonc.ts";
import { withEditLock } from "../../config/lock.ts";
import type { Origin } from "../../config/origin.ts";
import { type Proposal, readProjectFile } from "../../config/project/file.ts";
import { projectRoot } from "../../config/project/root.ts";
import { Trust } from "../../config/project/trust.ts";
import { type Selection, selectConfig } from "../../config/select.ts";
import type { ServerConfig } from "../../config/types.ts";

/** Sets or removes a server's `pin`. An entry of a project that was trusted stays so, since the user made this change. */
export function writePin(
  { name, file = "", upstream }: ServerConfig,
  pin: string | undefined,
  selection: Selection,
  origin: Origin,
): Promise<void> {
  return withEditLock(origin, () => {
    const before = readText(file);
    const { servers, project } = selectConfig(selection, origin);
    const root = parseJsonc(before, file);
    const entry = entryOf(root, name);
    if (!entry || !isDeepStrictEqual(servers.find((each) => each.name === name)?.upstream, upstream))
      throw new ConfigError(`its entry in ${file} has changed meanwhile; try again`);
    const edits = [{ path: [...pathTo(root, entry), "pin"], value: pin }];
    if (file === project) {
      const trust = new Trust(projectRoot(origin), origin);
      const proposalIn = (text: string): Proposal =>
        readProjectFile(parseJsonc(text, file)).proposals.get(name) as Proposal;
      if (trust.has(proposalIn(before))) trust.grant([proposalIn(editJsonc(before, edits, file))]);
    }
    editJsoncFile(file, edits);
  });
}
