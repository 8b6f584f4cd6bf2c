import { join } from "node:path";
import { type Edit, editJsoncFile } from "../../../config/edit.ts";
import { entryOf, pathTo } from "../../../config/entry-path.ts";
import { type JsonNode, LocatedError, member, readJsonc } from "../../../config/jsonc.ts";
import { readLayout } from "../../../config/layout.ts";
import { FACADE } from "../../../config/names.ts";
import { CONFIG_NAME } from "../../../config/paths.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import type { Suggestion } from "./suggest.ts";

/** Adds the suggested tools after what the config already lists. Returns the file that it wrote. */
export function applySuggestions({ config, origin }: Gateway, suggestions: Suggestion[]): string {
  const file = config.file ?? join(origin.home, CONFIG_NAME);
  const root = config.file === undefined ? undefined : readJsonc(file);
  // What is served for want of a config must still be served once there is one.
  const implied = root ? [] : config.servers.map(({ name, upstream }) => ({ path: [name], value: { upstream } }));
  editJsoncFile(file, [...implied, ...suggestions.flatMap((suggestion) => editsFor(suggestion, root))]);
  return file;
}

function editsFor({ server, tools }: Suggestion, root: JsonNode | undefined): Edit[] {
  const entry = root && entryOf(root, server.name);
  const path = [...(root && entry ? pathTo(root, entry) : [server.name]), "used"];
  const rival = !entry && member(root, server.name);
  if (rival) throw new LocatedError(rival, `rename this entry: the built-in server's "used" belongs under its name`);
  // Appending keeps the comments in the list. An entry with no list of its own has been using that of `$defaults`.
  if (member(entry, "used")?.type === "array") return tools.map((tool) => ({ path: [...path, -1], value: tool }));
  const inherited = root && server.name !== FACADE ? readLayout(root).defaults.used : undefined;
  return [{ path, value: [...(inherited ?? []), ...tools] }];
}
