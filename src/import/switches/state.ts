import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ZodMiniType } from "zod/mini";
import { unlessConfigError } from "../../config/error.ts";
import { member, readJsonc } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { messageOf } from "../../text/message.ts";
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
  /** Takes the reason why some switches cannot be known. The others are read all the same. */
  onUnknown(cause: string): void;
}

/** One of an editor's databases: that of a profile, or of a workspace. */
export interface State {
  /** The file, with the workspace's folder if that is known. */
  place: string;
  isWorkspace: boolean;
  get<Value>(key: string, form: ZodMiniType<Value>): Value | undefined;
}

/** The databases below the `User` folder of VS Code, or of an editor that is built on it. */
export function statesIn(user: string, keys: string[], context: SwitchContext): State[] {
  const profiles = pathsIn([user, ...foldersIn(join(user, "profiles"))], "globalStorage/state.vscdb");
  const workspaces = pathsIn(foldersIn(join(user, "workspaceStorage")), "state.vscdb");
  return [...profiles, ...workspaces].map((file, index) => {
    const values = unlessUnknown(() => context.readState(file, keys), context) ?? new Map<string, string>();
    return {
      place: file + (values.size > 0 ? workspaceOf(file) : ""),
      isWorkspace: index >= profiles.length,
      get: (key, form) => {
        const text = values.get(key);
        return text === undefined ? undefined : storedValue(text, form, `${file} has "${key}"`, context);
      },
    };
  });
}

/** Parses what a host has stored. A form that is not known may hold a switch, so it is reported. */
export function storedValue<Value>(
  text: string,
  form: ZodMiniType<Value>,
  subject: string,
  { onUnknown }: SwitchContext,
): Value | undefined {
  try {
    return form.parse(JSON.parse(text));
  } catch {
    onUnknown(`${subject} in a form that is not known`);
    return undefined;
  }
}

export function unlessUnknown<Value>(read: () => Value, { onUnknown }: SwitchContext): Value | undefined {
  try {
    return read();
  } catch (error) {
    onUnknown(messageOf(error));
    return undefined;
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
