import { globMatcher } from "../config/glob.ts";
import type { ServerSettings } from "../config/types.ts";
import type { Tool } from "./names.ts";
import { SEPARATOR } from "./names.ts";

/** What a server's settings say about each of its tools. */
export interface Policy {
  /** The setting that rules the tool out, if one does. */
  refusal(tool: Tool): string | undefined;
  /** The same, of the settings that go by the name alone, and so need no word from the running server. */
  refusalByName(tool: Tool): string | undefined;
  isReadOnly(tool: Tool): boolean;
  needsConfirmation(tool: Tool): boolean;
}

/** No setting applies to the tool named `alwaysAllowed`. */
export function policyOf(server: string, settings: ServerSettings, alwaysAllowed?: string): Policy {
  const allowLists = [...(settings.allow ? [settings.allow] : []), ...(settings.alsoAllow ?? [])];
  const allowed = allowLists.map((globs) => toolMatcher(server, globs));
  const denied = toolMatcher(server, settings.deny);
  const confirmed = toolMatcher(server, settings.confirm);
  const declaredReadOnly = toolMatcher(server, settings.readTools);
  const isReadOnly = (tool: Tool): boolean => tool.item.annotations?.readOnlyHint === true || declaredReadOnly(tool);
  const refusalByName = (tool: Tool): string | undefined => {
    if (tool.name === alwaysAllowed) return undefined;
    if (denied(tool)) return '"deny" matches it';
    return allowed.some((matches) => !matches(tool)) ? '"allow" does not match it' : undefined;
  };
  const writes = (tool: Tool): boolean => settings.readOnly && !isReadOnly(tool) && tool.name !== alwaysAllowed;
  return {
    isReadOnly,
    refusalByName,
    needsConfirmation: (tool) => confirmed(tool) && tool.name !== alwaysAllowed,
    refusal: (tool) =>
      refusalByName(tool) ?? (writes(tool) ? '"readOnly" is set, and it is not a read-only tool' : undefined),
  };
}

/** Whether any of the globs matches a tool, by any name that the user may know it by. */
export function toolMatcher(server: string, globs: string[]): (tool: Tool) => boolean {
  if (globs.length === 0) return () => false;
  const matchesBare = globMatcher(globs);
  // `git*` is about tool names: it must not match every tool of a server called github.
  const matchesFull = globMatcher(globs.filter((glob) => glob.includes(SEPARATOR)));
  return ({ item, listedName }) =>
    matchesBare(item.name) ||
    matchesFull(server + SEPARATOR + item.name) ||
    (listedName.includes(SEPARATOR) ? matchesFull : matchesBare)(listedName);
}
