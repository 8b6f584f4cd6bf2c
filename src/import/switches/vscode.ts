import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { vsCodeFolders } from "../folders.ts";
import { hostSpelling, type Verdict } from "../rules/rule.ts";
import { offIn, type State, type SwitchContext, type Switches, statesIn } from "./state.ts";

const [ENABLEMENT, SELECTION, CATALOGS] = ["mcp.enablement", "chat/selectedTools", "mcpToolCache"];
const ACCOUNT = "defaultAccount.cachedPolicyData";
const MAX_ID_CHARS = 64;
const MAX_STEM_CHARS = 13;

const FLAGS = z.array(z.tuple([z.string(), z.boolean()]));
const offFlags = z.pipe(
  z.optional(z.array(z.string())),
  z.transform((ids = []) => ids.map((id): [string, boolean] => [id, false])),
);
const SELECTION_FORM = z.union([
  z.object({ version: z.literal(2), toolSetEntries: FLAGS, toolEntries: FLAGS }),
  z.pipe(
    z.object({ version: z.optional(z.undefined()), disabledToolSets: offFlags, disabledTools: offFlags }),
    z.transform((old) => ({ toolSetEntries: old.disabledToolSets, toolEntries: old.disabledTools })),
  ),
]);
const CATALOG = z.object({
  serverName: z.optional(z.string()),
  tools: z.optional(z.array(z.object({ name: z.string(), serverToolName: z.optional(z.string()) }))),
});
const CATALOGS_FORM = z.object({ serverTools: z.array(z.tuple([z.string(), CATALOG])) });
const POLICY = z.object({
  policyData: z.nullish(
    z.object({
      mcpAccess: z.nullish(z.string()),
      /** Each is a list, as JSON text. */
      managedSettings: z.nullish(
        z.object({ allowedMcpServers: z.optional(z.string()), deniedMcpServers: z.optional(z.string()) }),
      ),
    }),
  ),
});
const ACCOUNT_FORM = z.extend(POLICY, { accountPolicyData: z.nullish(POLICY) });

type Flags = z.infer<typeof FLAGS>;

/** What a profile or a workspace has stored. */
interface Scope extends State {
  servers: Flags;
  selection: { toolSetEntries: Flags; toolEntries: Flags } | undefined;
  catalogs: z.infer<typeof CATALOGS_FORM>["serverTools"];
}

/** A switch is carried over if every profile and workspace agrees with it. Otherwise its server stays. */
export function vsCodeSwitches(context: SwitchContext): Switches {
  const { file, isProjects, origin, onUnknown } = context;
  if (isProjects && existsSync(join(origin.userHome, ".vscode-server")))
    onUnknown("its window runs on another machine, which has them");
  const installed = vsCodeFolders(origin);
  const own = installed.find((folder) => file.startsWith(folder + sep)) ?? dirname(file);
  // A project's file, or a copy that lies elsewhere, may be meant for either installation.
  const scopes = (installed.includes(own) || existsSync(join(own, "globalStorage")) ? [own] : installed)
    .flatMap((folder) => statesIn(folder, [ENABLEMENT, SELECTION, CATALOGS, ACCOUNT], context))
    .map((state): Scope => {
      const selection = state.get(SELECTION, SELECTION_FORM);
      const catalogs = (selection && state.get(CATALOGS, CATALOGS_FORM)?.serverTools) ?? [];
      return { ...state, servers: state.get(ENABLEMENT, FLAGS) ?? [], selection, catalogs };
    });
  const profiles = scopes.filter(({ isWorkspace }) => !isWorkspace);
  // The choice of tools was once kept for each workspace. What is left of that counts until a profile has its own.
  const choosing = profiles.some(({ selection }) => selection)
    ? profiles
    : scopes.filter(({ isWorkspace, selection }) => !isWorkspace || selection);

  const serverId = isProjects ? /^mcp\.config\.(?!usr)[^.]+\.(.*)/ : /^mcp\.config\.usrlocal\.(.*)/;
  const lookUp = <Value>(pairs: [string, Value][], name: string): Value | undefined =>
    pairs.find(([id]) => serverId.exec(id)?.[1] === name)?.[1];
  const whereOff = (name: string): string | undefined =>
    scopes.find(({ servers }) => lookUp(servers, name) === false)?.place;
  const isOffEverywhere = (name: string): boolean =>
    profiles.length > 0 &&
    scopes.every(({ servers, isWorkspace }) => (lookUp(servers, name) ?? !isWorkspace) === false);

  const toolVerdicts = (name: string): Verdict[] => {
    const each = choosing.map(({ selection, catalogs, place }) =>
      selection
        ? chosenTools(
            name,
            lookUp(selection.toolSetEntries, name),
            selection.toolEntries,
            lookUp(catalogs, name),
            place,
          )
        : [],
    );
    const at = each.findIndex(({ length }) => length > 0);
    const effects = each.map((verdicts) => verdicts.map((verdict) => ({ ...verdict, where: "" })));
    if (effects.every((other) => isDeepStrictEqual(other, effects[0]))) return each[0] ?? [];
    return [{ effect: "keep", where: `${choosing[at]?.place}: some of its tools are off here, but on elsewhere` }];
  };
  const managed = profiles.find(limitsServers);
  return {
    whereOff,
    verdicts(name) {
      if (managed)
        return [{ effect: "keep", where: `${managed.place}: your Copilot account limits which servers may run` }];
      const place = whereOff(name);
      if (place && !isOffEverywhere(name)) return [offIn(place)];
      return [...(place ? [{ effect: "switch", isOn: false } as const] : []), ...toolVerdicts(name)];
    },
  };
}

/** The gateway would get around such a rule, or else be blocked by it with all of its servers. */
function limitsServers(profile: State): boolean {
  const account = profile.get(ACCOUNT, ACCOUNT_FORM);
  const { mcpAccess, managedSettings } = (account?.accountPolicyData ?? account)?.policyData ?? {};
  const { allowedMcpServers, deniedMcpServers = "[]" } = managedSettings ?? {};
  return mcpAccess === "registry_only" || allowedMcpServers !== undefined || deniedMcpServers !== "[]";
}

/** Once a server's set of tools is off, only the tools that are ticked are on, and one that it adds later is not. */
function chosenTools(
  name: string,
  isSetOn: boolean | undefined,
  flags: Flags,
  catalog: z.infer<typeof CATALOG> | undefined,
  place: string,
): Verdict[] {
  if (isSetOn) return [];
  const prefix = prefixOf([name, catalog?.serverName ?? name]);
  const own = flags.filter(([id]) => prefix.test(id));
  if (isSetOn === undefined && own.every(([, isOn]) => isOn)) return [];
  const tools = (catalog?.tools ?? []).map(({ name: shown, serverToolName = shown }) => {
    const isThis = (id: string): boolean => id === (prefix.exec(id)?.[0] + hostSpelling(shown)).slice(0, MAX_ID_CHARS);
    return { tool: serverToolName, states: new Set(own.filter(([id]) => isThis(id)).map(([, isOn]) => isOn)) };
  });
  if (tools.length === 0 || tools.some(({ states }) => states.size > 1))
    return [{ effect: "keep", where: `${place}: some of its tools are off here, and it is not clear which` }];
  if (isSetOn === false)
    return [{ effect: "only", tools: tools.filter(({ states }) => states.has(true)).map(({ tool }) => tool) }];
  return tools
    .filter(({ states }) => states.has(false))
    .map(({ tool }) => ({ effect: "deny", tools: tool, where: place }));
}

/** A tool's id starts with its server's key or announced name, cut short, and numbered if another server has the same. */
function prefixOf(names: string[]): RegExp {
  const stems = names.flatMap((name) => {
    const stem = name
      .toLowerCase()
      .replace(/[^a-z0-9_.-]+/g, "_")
      .replaceAll(".", "_");
    return [0, 1, 2].map((digits) => stem.slice(0, MAX_STEM_CHARS - digits) + (digits > 0 ? `\\d{${digits}}` : "\\d*"));
  });
  return new RegExp(`^mcp_(?:${stems.sort((a, b) => b.length - a.length).join("|")})_`);
}
