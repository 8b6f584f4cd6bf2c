import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { editJsonc, editJsoncFile } from "../../config/edit.ts";
import { entryOf, pathTo } from "../../config/entry-path.ts";
import { ConfigError } from "../../config/error.ts";
import { parseJsonc, readText } from "../../config/jsonc.ts";
import { loadConfig } from "../../config/load.ts";
import { withEditLock } from "../../config/lock.ts";
import type { Origin } from "../../config/origin.ts";
import { type Proposal, readProjectFile } from "../../config/project/file.ts";
import { PROJECT_FILE, projectRoot } from "../../config/project/root.ts";
import { Trust } from "../../config/project/trust.ts";
import type { EntrySettings } from "../../config/schema.ts";
import type { ServerConfig } from "../../config/types.ts";

/** Sets keys in a server's entry, or removes those that are undefined. A trusted entry of a project stays trusted. */
export function writeSettings(server: ServerConfig, settings: EntrySettings, origin: Origin): Promise<void> {
  const { name, file = "" } = server;
  return withEditLock(origin, () => {
    const before = readText(file);
    const root = parseJsonc(before, file);
    const entry = entryOf(root, name);
    const isProjects = file === join(projectRoot(origin), PROJECT_FILE);
    const trust = new Trust(projectRoot(origin), origin);
    const proposalIn = (text: string): Proposal[] =>
      [readProjectFile(parseJsonc(text, file)).proposals.get(name) ?? []].flat();
    const isSame = isProjects
      ? proposalIn(before).some((proposal) => trust.has(proposal))
      : isDeepStrictEqual(
          loadConfig(file, origin).servers.find((each) => each.name === name)?.upstream,
          server.upstream,
        );
    if (!entry || !isSame) throw new ConfigError(`the entry "${name}" in ${file} has changed meanwhile; try again`);
    const edits = Object.entries(settings).map(([key, value]) => ({ path: [...pathTo(root, entry), key], value }));
    if (isProjects) trust.grant(proposalIn(editJsonc(before, edits, file)));
    editJsoncFile(file, edits);
  });
}
