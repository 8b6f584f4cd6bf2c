import { createHash } from "node:crypto";
import { afterEach, expect, test, vi } from "vitest";
import { scratchProject } from "./scratch-project.ts";

afterEach(() => vi.unstubAllEnvs());

const fileOf = (mode, session) => `state/${session ? `sessions/${session}/` : ""}${mode}-state.json`;
const ralph = { mode: "ralph", session_id: "a" };

test("a write stores the fields and _meta, and named parameters win", async () => {
  const { call, json } = scratchProject();
  await call("state_write", { ...ralph, iteration: 2, state: { iteration: 1, own: [1], _meta: { sessionId: "b" } } });
  expect(json(fileOf("ralph", "a"))).toEqual({
    iteration: 2,
    own: [1],
    _meta: { mode: "ralph", sessionId: "a", updatedAt: expect.stringMatching(/Z$/), updatedBy: "state_write_tool" },
  });
  expect(await call("state_write", { mode: "ultrawork" })).toContain("shared by every session");
});

test.for([
  ["ralph", undefined, false],
  ["ralph", true, true],
  ["team", undefined, true],
  ["autopilot", undefined, true],
  ["autopilot", false, false],
])("%s with merge %s keeps other fields: %s, or names those it drops", async ([mode, merge, keeps]) => {
  const { call, json } = scratchProject();
  await call("state_write", { mode, active: true });
  const result = await call("state_write", { mode, merge, iteration: 2 });
  expect("active" in json(fileOf(mode))).toBe(keeps);
  expect(result.includes("dropped: active.")).toBe(!keeps);
});

test("a merge keeps huge integers and takes __proto__ as data", async () => {
  const { call, write } = scratchProject();
  write(fileOf("team"), '{"id": 9007199254740993}');
  await call("state_write", { mode: "team", state: JSON.parse('{"__proto__": {"active": true}}') });
  expect(await call("state_read", { mode: "team" })).toContain('{"id":9007199254740993,"__proto__":{"active":true},');
  expect(await call("state_list_active")).toContain("No active modes");
});

test("a mode that is active in one session shows as that, and only there", async () => {
  const { call } = scratchProject();
  await call("state_write", { ...ralph, active: true, task_description: "x".repeat(600) });
  await call("state_write", { mode: "team", session_id: "b", active: false });
  expect(await call("state_list_active")).toMatch(/:\nralph: a$/);
  expect(await call("state_get_status")).toContain("team: inactive\nralph: active (a)\nultrawork: no state");
  expect(await call("state_get_status", { mode: "ralph" })).toContain("ralph: active (a)");
  expect(await call("state_get_status", ralph)).toMatch(/x{400}… \(cut/);
  expect(await call("state_read", { mode: "ralph", session_id: "b" })).toContain("No ralph state");
  expect(await call("state_read", { mode: "ralph" })).toMatch(/x{600}.*every session's/s);
  vi.stubEnv("OMC_SESSION_ID", "b");
  expect(await call("state_list_active")).toContain("No active modes for session b");
  expect(await call("state_list_active", { all: true })).toContain("ralph: a");
});

test.for([{ _meta: { sessionId: "b" } }, { session_id: "b" }])(
  "another session's file is hidden and untouchable: %j",
  async (owner) => {
    const { call, write, json } = scratchProject();
    write(fileOf("ralph", "a"), { active: true, ...owner });
    expect(await call("state_read", ralph)).toContain("No ralph state");
    for (const tool of ["state_write", "state_clear"])
      await expect(call(tool, ralph)).rejects.toThrow("belongs to session b");
    expect(json(fileOf("ralph", "a"))).toEqual({ active: true, ...owner });
  },
);

test("clearing a session leaves a cancel signal for the state that it removed", async () => {
  const { call, write, json, list } = scratchProject();
  const state = { active: true, workflowRunId: "run" };
  write(fileOf("ralph", "a"), state);
  write("state/sessions/a/ralph-stop-breaker.json", {});
  await call("state_clear", ralph);
  expect(list("state/sessions/a")).toEqual(["cancel-signal-state.json", "ralph-state.json.previous"]);
  const signal = json(fileOf("cancel-signal", "a"));
  expect(signal).toMatchObject({
    active: true,
    mode: "ralph",
    source: "state_clear",
    target_workflow_run_id: "run",
    target_state_sha256: createHash("sha256").update(JSON.stringify(state)).digest("hex"),
  });
  expect(Date.parse(signal.expires_at) - Date.parse(signal.requested_at)).toBe(30_000);
  expect(await call("state_clear", ralph)).toContain("No ralph state");
});

test("without a session only the legacy file is cleared, unless all is set", async () => {
  const { call, has } = scratchProject();
  const sessions = [undefined, "a", "b"];
  const left = () => sessions.map((session) => has(fileOf("ralph", session)));
  for (const session_id of sessions) await call("state_write", { mode: "ralph", session_id });
  await expect(call("state_clear", { ...ralph, all: true })).rejects.toThrow("not both");
  expect(await call("state_clear", { mode: "ralph" })).toContain("keep theirs: a, b");
  expect(left()).toEqual([false, true, true]);
  await call("state_clear", { mode: "ralph", all: true });
  expect(left()).toEqual([false, false, false]);
});

test("a team's runtime and missions go with the last session that names it", async () => {
  const { call, write, list, json } = scratchProject();
  for (const team of ["red", "blue"]) write(`state/team/${team}/config.json`, {});
  const others = [
    { source: "team", teamName: "blue" },
    { source: "session", name: "red" },
  ];
  write("state/mission-state.json", { missions: [{ source: "team", teamName: "red" }, ...others] });
  for (const [session_id, team_name] of Object.entries({ a: "red", b: "red", c: "..", d: undefined })) {
    await call("state_write", { mode: "team", session_id, state: { team_name } });
  }
  for (const session_id of ["a", "c", "d"]) await call("state_clear", { mode: "team", session_id });
  expect(list("state/team")).toEqual(["blue", "red"]);
  await call("state_clear", { mode: "team", session_id: "b" });
  expect(list("state/team")).toEqual(["blue"]);
  expect(json("state/mission-state.json").missions).toEqual(others);
});

test("a damaged state is named as that, hides no other, and is kept", async () => {
  const { call, write, kept } = scratchProject();
  await call("state_write", { mode: "ralph", session_id: "b", active: true });
  for (const tool of ["state_write", "state_clear"]) {
    write(fileOf("ralph", "a"), '{"active": tr');
    await expect(call("state_read", ralph)).rejects.toThrow("damaged");
    await expect(call("state_write", { ...ralph, merge: true })).rejects.toThrow("damaged");
    expect(await call("state_list_active")).toMatch(/ralph: b\n.*damaged/);
    expect(kept(await call(tool, ralph))).toBe('{"active": tr');
  }
});

test.for([
  ["mode", "bogus"],
  ["mode", "ultragoal"],
  ["active", "yes"],
  ["session_id", "../a"],
  ["state", { text: "x".repeat(2 ** 20) }],
  ["state", Object.fromEntries(Array.from({ length: 101 }, (_, index) => [index, 1]))],
  ["state", { deep: JSON.parse("[".repeat(10) + "]".repeat(10)) }],
])("a bad %s is refused", async ([name, value]) => {
  const { call, has } = scratchProject();
  await expect(call("state_write", { mode: "ralph", [name]: value })).rejects.toThrow(`at ${name}`);
  expect(has("")).toBe(false);
});

test("the status that oh-my-claudecode's self-improve skill passes is stored", async () => {
  const { call, json } = scratchProject();
  await call("state_write", { mode: "self-improve", active: true, status: "running" });
  expect(json("state/self-improve-state.json").status).toBe("running");
});
