import type { JsonObject } from "../omc/json.ts";
import type { Project } from "../omc/project.ts";
import { section } from "../omc/section.ts";
import { eventLine, shown } from "./event.ts";
import { reportOnReplay } from "./replay.ts";

interface Tally {
  count: number;
  failed: number;
  /** How many events had a duration. */
  timed: number;
  totalMs: number;
  longestMs: number;
  models: Set<string>;
}

type Table = Map<string, Tally>;

const MAX_ROWS = 50;
const MAX_NAMES = 10_000;
const SLOW_MS = 1000;
const FLOW: readonly unknown[] = [
  "keyword_detected",
  "skill_activated",
  "skill_invoked",
  "mode_change",
  "agent_start",
  "agent_stop",
  "intervention",
  "error",
];
/** For each kind of event: its table, the field that names its row, and whether it adds to the row's count. */
const ROWS: ReadonlyMap<unknown, [table: string, field: string, counts: boolean]> = new Map([
  ["agent_start", ["Agents", "agent_type", true]],
  ["agent_stop", ["Agents", "agent_type", false]],
  ["skill_activated", ["Skills activated", "skill_name", true]],
  ["skill_invoked", ["Skills invoked", "skill_name", true]],
  ["hook_fire", ["Hooks", "hook", true]],
  ["hook_result", ["Hooks", "hook", false]],
  ["keyword_detected", ["Keywords", "keyword", true]],
  ["mode_change", ["Mode changes", "mode_to", true]],
  ["tool_end", ["Tools", "tool", true]],
  ["file_touch", ["Files", "file", true]],
]);

export function summary(project: Project, session: string | undefined): Promise<string> {
  const tables = new Map<string, Table>([...ROWS.values()].map(([title]) => [title, new Map()]));
  const flow: string[] = [];
  let steps = 0;
  return reportOnReplay(project, session, {
    visit(event) {
      if (FLOW.includes(event.event) && ++steps <= MAX_ROWS) flow.push(eventLine(event));
      const [title = "", field = "", counts = false] = ROWS.get(event.event) ?? [];
      const table = tables.get(title);
      const from = event.event === "mode_change" ? `${shown(event.mode_from)} -> ` : "";
      if (table) add(tallyOf(table, from + shown(event[field])), event, counts);
    },
    report() {
      const slow = [...(tables.get("Tools") ?? [])].filter(
        ([, { timed, totalMs }]) => timed > 1 && totalMs > SLOW_MS * timed,
      );
      return [
        ...[...tables].flatMap(([title, table]) => section(title, rowsOf([...table]), MAX_ROWS)),
        ...section("Bottlenecks, called more than once and averaging over 1 s", rowsOf(slow), MAX_ROWS),
        ...section("Flow", flow, MAX_ROWS, steps),
      ];
    },
  });
}

function tallyOf(table: Table, name: string): Tally {
  const key = table.has(name) || table.size < MAX_NAMES ? name : `(all past the first ${MAX_NAMES} names)`;
  const tally = table.get(key) ?? { count: 0, failed: 0, timed: 0, totalMs: 0, longestMs: 0, models: new Set() };
  table.set(key, tally);
  return tally;
}

function add(tally: Tally, { success, duration_ms: ms, model }: JsonObject, counts: boolean): void {
  if (counts) tally.count++;
  if (success === false) tally.failed++;
  if (model && tally.models.size < MAX_ROWS) tally.models.add(shown(model));
  if (typeof ms !== "number") return;
  tally.timed++;
  tally.totalMs += ms;
  tally.longestMs = Math.max(tally.longestMs, ms);
}

/** The costliest rows come first, so that they are kept if the list is cut. */
function rowsOf(rows: [string, Tally][]): string[] {
  return rows
    .sort(([, a], [, b]) => b.totalMs - a.totalMs || b.count - a.count)
    .map(([name, { count, failed, timed, totalMs, longestMs, models }]) => {
      const times = `${Math.round(totalMs)} ms in all, ${Math.round(totalMs / timed)} on average, ${longestMs} at most`;
      const facts = [`${Math.max(count, timed)}x`, failed && `${failed} failed`, timed && times, ...models];
      return `- ${name}: ${facts.filter(Boolean).join(", ")}`;
    });
}
