import { globMatcher } from "../config/glob.ts";
import type { ServerSettings } from "../config/types.ts";
import { isRecord } from "../text/record.ts";
import { userOption } from "../text/shell.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import type { Served } from "./changes/watch.ts";
import type { Tool } from "./names.ts";
import { SEPARATOR } from "./names.ts";

const BY_CONFIG = "by the gateway's config: ";

/** What a server's settings say about each of its tools. */
export interface Policy {
  /** What rules the tool out, if anything does, in words that follow "is not allowed". */
  refusal(tool: Tool, isForView?: boolean): string | undefined;
  /** The same, of the settings that go by the name alone, and so need no word from the running server. */
  refusalByName(tool: Tool): string | undefined;
  isReadOnly(tool: Tool): boolean;
  needsConfirmation(tool: Tool): boolean;
}

/** No setting applies to the tool named `alwaysAllowed`. `waiting` names the tools that wait for a review. */
export function policyOf(
  server: string,
  settings: ServerSettings,
  alwaysAllowed?: string,
  waiting?: Pick<Served, "held" | "doubted">,
  user?: string,
): Policy {
  const reviewer = user === undefined ? "the user" : "whoever runs this gateway";
  const allowLists = [...(settings.allow ? [settings.allow] : []), ...(settings.alsoAllow ?? [])];
  const allowed = allowLists.map((globs) => toolMatcher(server, globs));
  const denied = toolMatcher(server, settings.deny);
  const confirmed = toolMatcher(server, settings.confirm);
  const declaredReadOnly = toolMatcher(server, settings.readTools);
  const isReadOnly = (tool: Tool): boolean => tool.item.annotations?.readOnlyHint === true || declaredReadOnly(tool);
  const refusalByName = (tool: Tool): string | undefined => {
    if (tool.name === alwaysAllowed) return undefined;
    if (denied(tool)) return `${BY_CONFIG}"deny" matches it`;
    return allowed.some((matches) => !matches(tool)) ? `${BY_CONFIG}"allow" does not match it` : undefined;
  };
  const writes = (tool: Tool): boolean => settings.readOnly && !isReadOnly(tool) && tool.name !== alwaysAllowed;
  return {
    isReadOnly,
    refusalByName,
    needsConfirmation: (tool) => (confirmed(tool) || requiresUser(tool.item)) && tool.name !== alwaysAllowed,
    refusal(tool, isForView) {
      if (isForView && !isVisibleTo("app", tool.item)) return "here: its server keeps it from its app";
      if (!isForView && !isVisibleTo("model", tool.item))
        return "here: its server keeps it for its own app, and from the model";
      if (
        waiting?.held.has(tool.item.name) ||
        (writes(tool) && waiting?.doubted.has(tool.item.name) && !refusalByName(tool))
      )
        return `yet: it is new or changed, and waits for ${reviewer} to run "mcp-facade review${userOption(user)}"`;
      return (
        refusalByName(tool) ??
        (writes(tool) ? `${BY_CONFIG}"readOnly" is set, and it is not a read-only tool` : undefined)
      );
    },
  };
}

/** A host checks results against a listed output schema, which one that was cut or added to may not meet. */
export function listsOutputSchemas(settings: ServerSettings): boolean {
  return settings.maxResultChars === undefined && settings.idleStopMs === undefined;
}

/** Whether its server has marked the tool as one that a person must approve each time. */
export function requiresUser({ _meta: meta }: ToolDefinition): boolean {
  return isRecord(meta) && meta["anthropic/requiresUserInteraction"] === true;
}

export function isVisibleTo(who: "model" | "app", { _meta: meta }: ToolDefinition): boolean {
  const visibility = isRecord(meta) && isRecord(meta.ui) && meta.ui.visibility;
  return !Array.isArray(visibility) || visibility.includes(who);
}

/** The URI of the tool's view, if it has one. */
export function viewOf({ _meta: meta }: ToolDefinition): string | undefined {
  const uri = isRecord(meta) && ((isRecord(meta.ui) && meta.ui.resourceUri) || meta["ui/resourceUri"]);
  return typeof uri === "string" ? uri : undefined;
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
