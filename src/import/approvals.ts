import { globMatcher } from "../config/glob.ts";
import { FACADE } from "../config/names.ts";
import { NameTable, type Naming, namingsOf, SEPARATOR, type Tool } from "../gateway/names.ts";
import { READ_TOOL, RESULT_TOOL } from "../meta/facade/definitions.ts";
import { OWN_TOOLS } from "../meta/facade/own.ts";
import { valueAt } from "./files/document.ts";
import type { Setting } from "./files/settings.ts";
import { NEW_CONFIG } from "./own-config.ts";
import type { HostPlan, Move, Plan } from "./plan.ts";
import { type Approval, hostSpelling, type RulePlace } from "./rules/rule.ts";
import { isUserLevel } from "./sources.ts";

// A host approves a tool by its name, and `call` stands for every tool. So a tool with a rule is listed under a name
// of its own, and the rule is written again for that name.

/**
 * The gateway's tools that a host may run unasked. `facade__read` is left out, since approving it would stop the
 * questions about the servers' read-only tools.
 */
const READ_ONLY_TOOLS = ["discover", "describe", RESULT_TOOL];

/** New rules in a host, and the one that they replace. */
export interface RuleEdit {
  effect: Approval["effect"];
  place: RulePlace;
  /** The server that they are about. Absent for the gateway's own tools. */
  server?: string;
  /** The tools by their listed names. Until the trial, a glob stands for its tools. */
  tools: string[];
  old?: string | undefined;
}

export function ruleEdits(host: HostPlan, plan: Plan): RuleEdit[] {
  if (host.moves.length === 0) return [];
  // The rule of a project's server is kept, since it may also be meant for a server of the same name in another
  // project.
  const replaces = isUserLevel(host, plan.origin);
  const namings = namingsIn(plan);
  const carried = host.moves
    .filter(({ entry }) => !entry.disabled)
    .flatMap((move) =>
      move.approvals.map((approval): RuleEdit => {
        const { effect, place, old } = approval;
        return {
          effect,
          place,
          server: move.as,
          tools: toolsOf(approval, move, namings),
          old: replaces ? old : undefined,
        };
      }),
    )
    .filter(({ tools }) => tools.length > 0);
  // Some hosts keep their rules in a server's entry. An existing rule there is the only sign that this host reads them.
  const inEntry = carried.filter(({ place }) => !place.file && place.value === undefined).slice(0, 1);
  const places = [...host.allows, ...inEntry.map(({ place }) => place)];
  return [...carried, ...places.map((place): RuleEdit => ({ effect: "allow", place, tools: READ_ONLY_TOOLS }))];
}

/** The tools that a host's profile must list, so that the host judges them as it did. */
export function toolsToList(host: HostPlan, plan: Plan): string[] {
  const edits = ruleEdits(host, plan);
  const { runsUnasked, trustsReadOnly } = host.host;
  const namings = namingsIn(plan);
  const unasked = host.moves.flatMap((move) =>
    listable(move, namings).filter(({ item }) => runsUnasked?.(item) && !isConfirmed(item.name, move)),
  );
  const readsUnasked = edits.some(({ server }) => !server) || (trustsReadOnly && host.moves.length > 0);
  const listedForAll = plan.config.exists ? valueAt(plan.config.document, [FACADE, "used"]) : NEW_CONFIG.facade.used;
  const isListed = globMatcher(Array.isArray(listedForAll) ? listedForAll.map(String) : []);
  return [
    ...(readsUnasked
      ? [READ_TOOL, RESULT_TOOL].filter((name) => !isListed(name.slice(FACADE.length + SEPARATOR.length)))
      : []),
    ...edits.flatMap(({ server, tools }) => (server ? tools : [])),
    ...unasked.map(({ listedName }) => listedName),
  ];
}

export function settingOf({ path, value }: RulePlace, rule: string): Setting {
  return value === undefined ? { path, item: rule } : { path: [...path, rule], value };
}

function toolsOf({ effect, tools, except = [] }: Approval, move: Move, namings: Map<string, Naming>): string[] {
  // The host asks about `call` anyway, and `confirm` covers the rest.
  if (effect === "ask" && tools === "*") return [];
  if (!move.tools) return [move.as + SEPARATOR + tools];
  const matches = /[*?]/.test(tools) ? globMatcher([tools]) : (name: string) => name === tools;
  return listable(move, namings)
    .filter(({ item: { name } }) => [name, hostSpelling(name)].some(matches) && !except.includes(name))
    .filter(({ item }) => effect === "ask" || !isConfirmed(item.name, move))
    .map(({ listedName }) => listedName);
}

function isConfirmed(tool: string, { entry }: Move): boolean {
  return globMatcher(entry.confirm ?? [])(tool);
}

/** How each server's tools will be named, which depends on all the config's servers. */
function namingsIn({ config, hosts }: Plan): Map<string, Naming> {
  const servers = [...config.entries.map(({ key }) => key), ...hosts.flatMap(({ moves }) => moves.map(({ as }) => as))];
  return new Map(namingsOf([...new Set(servers)], true, OWN_TOOLS.reserved).map((naming) => [naming.server, naming]));
}

/** A server's permitted tools, under their listed names. */
function listable({ as, tools = [], entry }: Move, namings: Map<string, Naming>): Tool[] {
  const [isAllowed, isDenied] = [globMatcher(entry.allow ?? ["*"]), globMatcher(entry.deny ?? [])];
  return new NameTable(namings.get(as) as Naming, tools).entries.filter(
    ({ item }) => isAllowed(item.name) && !isDenied(item.name),
  );
}
