import { isRecord } from "../../text/record.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { storedOutput, withoutSource } from "../omc/data.ts";
import { setAside } from "../omc/files.ts";
import { droppedNote, inspectJson, type JsonObject, jsonText, writeJson } from "../omc/json.ts";
import { keepPrevious } from "../omc/previous.ts";
import type { Project } from "../omc/project.ts";
import { assertOwn, stateToChange } from "./files.ts";
import { withStateLock } from "./lock.ts";

export interface StateChange {
  mode: string;
  session: string | undefined;
  fields: JsonObject;
  merge: boolean | undefined;
}

const MERGED_BY_DEFAULT = ["autopilot", "team"];

export function writeState(project: Project, change: StateChange): Promise<ToolOutput> {
  const { mode, session, fields, merge = MERGED_BY_DEFAULT.includes(mode) } = change;
  const target = stateToChange(project, mode, session);
  return withStateLock(target.file, project, () => {
    const { value: before, damage } = inspectJson(target.file);
    // A merge into a damaged file would store only the given fields, as if they were the whole state.
    if (damage && merge) throw new Error(`${damage.message} With merge: false it is set aside and replaced.`);
    assertOwn(target, before);
    let kept = damage ? setAside(target.file) : "";
    const { _meta: earlierMeta, ...base } = (merge && before) || {};
    const meta = {
      mode,
      sessionId: session ?? null,
      updatedAt: new Date().toISOString(),
      updatedBy: "state_write_tool",
    };
    const state: JsonObject = {
      ...base,
      ...withoutSource(fields),
      _meta: { ...(isRecord(earlierMeta) ? earlierMeta : {}), ...meta },
    };
    const isLost = ([key, value]: [string, unknown]): boolean =>
      key !== "_meta" && jsonText(value) !== jsonText(state[key]);
    if (Object.entries(before ?? {}).some(isLost)) kept = keepPrevious(target.file);
    writeJson(target.file, state);
    const caution = session ? "" : "\nWithout session_id, this state is shared by every session.";
    return storedOutput(state, target.file, `Written.${droppedNote(before, state)}${kept}${caution}`);
  });
}
