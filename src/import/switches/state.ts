import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ZodMiniType } from "zod/mini";
import { ConfigError, unlessConfigError } from "../../config/error.ts";
import { member, readJsonc } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import type { StateReader } from "../files/sqlite.ts";
import type { Verdict } from "../rules/rule.ts";
import { pathsIn } from "../rules/settings-files.ts";

/** What the user has switched off in a host's own window. */
export interface Switches {
  /** Where the server of this name is off as a whole, if it is anywhere. */
  whereOff(name: string): string | undefined;
  verdicts(name: string): Verdict[];
}

export interface SwitchContext {
  /** The host's file with the servers. */
  file: string;
  isProjects: boolean;
  origin: Origin;
  readState: StateReader;
}

/** One of an editor's databases: that of a profile, or of a workspace. */
export interface State {
  /** The file, with the workspace's folder if that is known. */
  place: string;
  isWorkspace: boolean;
  /** It throws a ConfigError for a value of another form. */
  get<Value>(key: string, form: ZodMiniType<Value>): Value | undefined;
}

/** The databases below the `User` folder of VS Code, or of an editor that is built on it. */
export function statesIn(user: string, keys: string[], readState: StateReader): State[] {
  const profiles = pathsIn([user, ...foldersIn(join(user, "profiles"))], "globalStorage/state.vscdb");
  const workspaces = pathsIn(foldersIn(join(user, "workspaceStorage")), "state.vscdb");
  return [...profiles, ...workspaces].map((file, index) => {
    const values = readState(file, keys);
    return {
      place: file + (values.size > 0 ? workspaceOf(file) : ""),
      isWorkspace: index >= profiles.length,
      get: (key, form) => {
        const text = values.get(key);
        return text === undefined ? undefined : storedValue(text, form, `${file} has "${key}"`);
      },
    };
  });
}

/** Parses what a host has stored. A form that is not known may hold a switch, so it is an error. */
export function storedValue<Value>(text: string, form: ZodMiniType<Value>, subject: string): Value {
  try {
    return form.parse(JSON.parse(text));
  } catch {
    throw new ConfigError(`${subject} in a form that is not known`);
  }
}

export function foldersIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

export function offIn(place: string): Verdict {
  return { effect: "keep", where: `${place}: it is switched off here, but may be on elsewhere` };
}

function workspaceOf(database: string): string {
  const about = unlessConfigError(() => readJsonc(join(dirname(database), "workspace.json")));
  const address = member(about, "folder") ?? member(about, "workspace");
  return address ? ` (${address.text})` : "";
}
