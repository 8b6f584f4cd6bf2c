import { cpSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratchProject } from "../toolbox/scratch-project.ts";
import { outsideData } from "./outside-data.ts";

const SAMPLE = outsideData("toolbox-sample/dot-omc");

function openSample() {
  const project = scratchProject();
  cpSync(SAMPLE, project.path(), { recursive: true });
  vi.setSystemTime(project.json("project-memory.json").lastScanned + 60_000);
  return project;
}

describe.skipIf(!SAMPLE)("a .omc folder that oh-my-claudecode wrote", () => {
  afterEach(() => vi.useRealTimers());

  test("its states are found by session", async () => {
    const project = openSample();
    expect(await project.call("state_list_active")).toMatch(/:\nautopilot: legacy\nralph: sess-a1$/);
    expect(await project.call("state_get_status", { session_id: "sess-b2" })).toContain(
      "team: inactive\nralph: no state",
    );
    const stored = project.json("state/sessions/sess-a1/ralph-state.json");
    expect(JSON.parse(await project.call("state_read", { mode: "ralph", session_id: "sess-a1" }))).toMatchObject(
      stored,
    );
  });

  test("its notepad keeps every line through writes", async () => {
    const project = openSample();
    const lines = () => project.read("notepad.md").split("\n").filter(Boolean);
    const before = lines();
    expect(await project.call("notepad_read", { section: "priority" })).toMatch(/:\n\nUse pnpm[^\n]*$/);
    await project.call("notepad_write_working", { content: "added" });
    expect(await project.call("notepad_stats")).toContain("entries: 3");
    expect(lines().toSpliced(lines().indexOf("added") - 1, 2)).toEqual(before);
  });

  test("its project memory gains a note and is otherwise the same", async () => {
    const project = openSample();
    const before = project.json("project-memory.json");
    expect(await project.call("project_memory_read", { section: "directives" })).toContain(
      JSON.stringify(before.userDirectives),
    );
    await project.call("project_memory_add_note", { category: "c", content: "added" });
    const customNotes = [...before.customNotes, expect.objectContaining({ content: "added" })];
    expect(project.json("project-memory.json")).toEqual({ ...before, customNotes, _writes: [expect.any(String)] });
  });

  test("its shared entries live as long as they were meant to", async () => {
    const project = openSample();
    const lease = { namespace: "pipeline-1", key: "lease" };
    expect(await project.call("shared_memory_read", lease)).toContain('"worker-2"');
    vi.setSystemTime(Date.now() + 3_600_000);
    await project.call("shared_memory_cleanup");
    expect(project.list("state/shared-memory/pipeline-1")).toEqual(["plan.json"]);
  });

  test("its skill and its trace are read", async () => {
    const project = openSample();
    expect(await project.call("list_omc_skills")).toMatch(
      /\(1\):\n- fix-flaky-tests .*\n {2}triggers: flaky, fails sometimes; tags: testing, ci$/,
    );
    expect(await project.call("trace_timeline")).toMatch(/^Session sess-a1: 16 events in 10 s.*All events \(16\)/s);
    expect(await project.call("trace_summary")).toMatch(
      /verifier: 1x, 1 failed.*Bottlenecks.*Bash: 2x, 1 failed, 3500 ms/s,
    );
    expect(JSON.parse(await project.call("session_search", { query: "login tests" })).results).toMatchObject([
      { sessionId: "sess-a1", line: 7 },
    ]);
  });
});
