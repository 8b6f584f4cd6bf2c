import { isRecord } from "../../text/record.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { storedOutput, withoutSource } from "../omc/data.ts";
import { setAside } from "../omc/files.ts";
import { droppedNote, inspectJson, type JsonObject, jsonText, writeJson } from "../omc/json.ts";
import { keepPrevious } from "../omc/previous.ts";
import type { Project } from "../omc/project.ts";
import { withStateLock } from "./lock.ts";
import { assertOwn, slotToChange } from "./slots.ts";

export interface StateChange {
  mode: string;
  session: string | undefined;
  fields: JsonObject;
  merge: boolean | undefined;
}

const MERGED_BY_DEFAULT = ["autopilot", "team"];

export function writeState(project: Project, change: StateChange): Promise<ToolOutput> {
  const { mode, session, fields, merge = MERGED_BY_DEFAULT.includes(mode) } = change;
  const slot = slotToChange(project, mode, session);
  return withStateLock(slot.file, project, () => {
    const { value: before, damage } = inspectJson(slot.file);
    // Going on would store a part of the state as if it were all of it.
    if (damage && merge) throw new Error(`${damage.message} With merge: false it is set aside and replaced.`);
    assertOwn(slot, before);
    let kept = damage ? setAside(slot.file) : "";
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
    if (Object.entries(before ?? {}).some(isLost)) kept = keepPrevious(slot.file);
    writeJson(slot.file, state);
    const caution = session ? "" : "\nWithout session_id, this state is shared by every session.";
    return storedOutput(state, slot.file, `Written.${droppedNote(before, state)}${kept}${caution}`);
  });
}
