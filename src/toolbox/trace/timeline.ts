import type { Project } from "../omc/project.ts";
import { section } from "../omc/section.ts";
import { eventLine } from "./event.ts";
import { reportOnReplay } from "./replay.ts";

const KINDS = {
  hooks: ["hook_fire", "hook_result"],
  skills: ["skill_activated", "skill_invoked"],
  agents: ["agent_start", "agent_stop"],
  keywords: ["keyword_detected"],
  tools: ["tool_start", "tool_end"],
  modes: ["mode_change"],
};

export interface TimelineRequest {
  sessionId?: string | undefined;
  filter: "all" | keyof typeof KINDS;
  last: number;
}

export function timeline(project: Project, request: TimelineRequest): Promise<string> {
  const { sessionId, filter, last } = request;
  let lines: string[] = [];
  let total = 0;
  return reportOnReplay(project, sessionId, {
    visit(event) {
      if (filter !== "all" && !KINDS[filter].includes(event.event as string)) return;
      total++;
      if (lines.push(eventLine(event)) >= 2 * last) lines = lines.slice(-last);
    },
    report() {
      const what = filter === "all" ? "events" : `events of ${filter}`;
      if (total === 0) return [`No ${what}.`];
      return section(`${total > last ? "The last" : "All"} ${what}`, lines.slice(-last), last, total);
    },
  });
}
