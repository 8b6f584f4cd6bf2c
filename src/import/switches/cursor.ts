import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { readText } from "../../config/jsonc.ts";
import { applicationFolder } from "../folders.ts";
import { ALLOW_LIST, type Verdict } from "../rules/rule.ts";
import { pathsIn } from "../rules/settings-files.ts";
import { foldersIn, offIn, type SwitchContext, type Switches, statesIn, storedValue, unlessUnknown } from "./state.ts";

const SERVER_LISTS = ["cursor/disabledMcpServers", "cursor/disabledGlobalMcpServers"];
const SETTINGS = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser";
const TEAM_SETTINGS = "adminSettings.cached";

const NAMES = z.array(z.string());
const SETTINGS_FORM = z.object({
  disabledMcpServers: z.optional(NAMES),
  /** Each is `server|tool`. */
  mcpDisabledTools: z.optional(z.array(z.string().check(z.includes("|")))),
});
const TEAM_FORM = z.object({
  allowedMcpConfiguration: z.nullish(
    z.object({ disableAll: z.nullish(z.boolean()), allowedMcpServers: z.nullish(z.array(z.unknown())) }),
  ),
});

/**
 * A server that is off stays in Cursor. The editor and the CLI share its entry but not their switches, and which of the
 * editor's lists holds depends on the account.
 */
export function cursorSwitches(context: SwitchContext): Switches {
  const { isProjects, origin, onUnknown } = context;
  const folder = join(origin.userHome, ".cursor");
  const user = join(applicationFolder(origin), "Cursor/User");
  const states = statesIn(user, [...SERVER_LISTS, SETTINGS, TEAM_SETTINGS], context);
  if (existsSync(`${folder}-server`)) onUnknown("its window runs on another machine, which has them");
  if (states.length === 0 && existsSync(join(folder, "argv.json"))) onUnknown(`${user} has no database`);

  const settings = states.map((state) => ({ state, ...state.get(SETTINGS, SETTINGS_FORM) }));
  const inEditor = settings.flatMap(({ state, disabledMcpServers = [] }) =>
    [...disabledMcpServers, ...SERVER_LISTS.flatMap((key) => state.get(key, NAMES) ?? [])].map((id) => ({ id, state })),
  );
  const inCli = pathsIn(foldersIn(join(folder, "projects")), "mcp-disabled.json").map((file) => ({
    file,
    names: storedValue(unlessUnknown(() => readText(file), context) ?? "[]", NAMES, `${file} is`, context) ?? [],
  }));
  const isIdOf = (id: string, name: string): boolean =>
    isProjects ? id.startsWith("project-") && id.endsWith(`-${name}`) : id === `user-${name}`;
  const whereOff = (name: string): string | undefined =>
    inEditor.find(({ id }) => isIdOf(id, name))?.state.place ?? inCli.find(({ names }) => names.includes(name))?.file;
  const deniedTools = (name: string): Verdict[] =>
    settings.flatMap(({ state, mcpDisabledTools = [] }) =>
      mcpDisabledTools.flatMap((item): Verdict[] => {
        const at = item.lastIndexOf("|");
        return isIdOf(item.slice(0, at), name)
          ? [{ effect: "deny", tools: item.slice(at + 1), where: state.place }]
          : [];
      }),
    );
  const managed = states.find((state) => {
    const limits = state.get(TEAM_SETTINGS, TEAM_FORM)?.allowedMcpConfiguration;
    return limits?.disableAll || limits?.allowedMcpServers?.length;
  });
  return {
    whereOff,
    verdicts(name) {
      if (managed) return [{ effect: "keep", where: `${managed.place}: in your team, ${ALLOW_LIST}` }];
      const place = whereOff(name);
      return place ? [offIn(place)] : deniedTools(name);
    },
  };
}
