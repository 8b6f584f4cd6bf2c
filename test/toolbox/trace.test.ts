import { utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { matcherFor } from "../../src/toolbox/trace/match.ts";
import { callerIn, scratchProject } from "./scratch-project.ts";

const jsonl = (lines) => lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n");
const EVENTS = [
  { t: 0, agent: "system", event: "hook_fire", hook: "guard" },
  { t: 0.5, agent: "system", event: "mode_change", mode_from: "none", mode_to: "team" },
  { t: 1, agent: "x1", event: "agent_start", agent_type: "builder", task: "Mend the\nparser", model: "small" },
  { t: 3, agent: "x1", event: "tool_end", tool: "Bash", duration_ms: 3000, success: false },
  { t: 4, agent: "x1", event: "tool_end", tool: "Bash", duration_ms: 1000, success: true },
  { t: 9, agent: "x1", event: "tool_end", tool: "Fetch", duration_ms: 5000 },
  { t: 9, agent: "x1", event: "agent_stop", agent_type: "builder", success: true, duration_ms: 8000 },
];

function setUp() {
  const project = scratchProject();
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, project.box.dir);
  return {
    ...project,
    replay: (session, events) => project.write(`state/agent-replay-${session}.jsonl`, jsonl(events)),
    transcript: (folder, lines) =>
      project.box.write(`.claude/projects/${folder.replace(/[^a-z0-9]/gi, "-")}/s1.jsonl`, jsonl(lines)),
    said: (content, more) => ({ type: "user", cwd: project.root, message: { role: "user", content }, ...more }),
    search: async (args) => JSON.parse(await project.call("session_search", args)),
  };
}
afterEach(() => vi.unstubAllEnvs());

describe("a trace", () => {
  test("is the latest session's unless one is named, filtered, and says when it is cut", async () => {
    const { call, replay } = setUp();
    expect(await call("trace_timeline")).toMatch(/^No trace in/);
    replay("new", EVENTS);
    utimesSync(replay("old", EVENTS.slice(0, 1)), 1, 1);
    expect(await call("trace_timeline")).toMatch(
      /^Session new: 7 events in 9 s.*1 s \[x1\] agent_start .*Mend the parser/s,
    );
    expect(await call("trace_timeline", { sessionId: "old" })).toMatch(/\(1\):\n0 s hook_fire hook=guard$/);
    expect(await call("trace_timeline", { filter: "tools", last: 1 })).toMatch(/\(1 of 3\):\n9 s [^\n]*Fetch[^\n]*$/);
    expect(await call("trace_summary", { sessionId: "none" })).toMatch(/^No trace of session none/);
  });

  test("is summed up", async () => {
    const { call, replay } = setUp();
    replay("s", [...EVENTS, ...Array.from({ length: 60 }, (_, n) => ({ event: "file_touch", file: `f${n}` }))]);
    const summary = await call("trace_summary");
    expect(summary).toContain("Agents (1):\n- builder: 1x, 8000 ms in all, 8000 on average, 8000 at most, small");
    expect(summary).toContain("- none -> team: 1x");
    expect(summary).toContain("Files (50 of 60)");
    expect(summary).toContain(
      "over 1 s (1):\n- Bash: 2x, 1 failed, 4000 ms in all, 2000 on average, 3000 at most\n\nFlow (3)",
    );
  });

  test.each(["trace_timeline", "trace_summary"])("%s survives odd lines, and names the unreadable", async (tool) => {
    const { call, replay } = setUp();
    replay("s", [`\uFEFF${jsonl([EVENTS[0]])}\r`, { event: "error" }, "null", "", { t: "x", event: {} }, '{"t":']);
    expect(await call(tool)).toMatch(/3 events.*\n\? error\n.*Skipped \(1\):\n.*: line 3, 6 \(/s);
  });

  test.each([{ sessionId: "../x" }, { last: 0 }, { filter: "files" }])("%j is refused", async (args) => {
    await expect(setUp().call("trace_timeline", args)).rejects.toThrow("Invalid arguments");
  });
});

describe("session_search", () => {
  test("finds ordinary replay lines and summaries", async () => {
    const { search, replay, write } = setUp();
    replay("r", EVENTS);
    write("sessions/e.json", { session_id: "e", ended_at: "2020-01-01T00:00:00Z", reason: "parser: mend it" });
    write("sessions/broken.json", "{");
    expect(await search({ query: "mend parser" })).toMatchObject({
      results: [
        { sessionId: "r", line: 3, sourceType: "omc-session-replay" },
        { sessionId: "e", sourceType: "omc-session-summary" },
      ],
      skipped: [expect.stringContaining("broken.json is damaged")],
    });
  });

  test("searches what was said, thought and done, and not ids or images", async () => {
    const { search, transcript, said, root } = setUp();
    transcript(root, [
      said("a needle"),
      said([{ type: "thinking", thinking: "needle?" }]),
      said([{ type: "tool_use", name: "Bash", input: { command: "grep NEEDLE" } }]),
      said([{ type: "tool_result", content: [{ type: "text", text: "needle" }] }]),
      said([{ type: "image", source: { type: "base64", data: "needle" } }], { uuid: "needle" }),
    ]);
    const lines = async (args) => (await search(args)).results.map(({ line }) => line);
    expect(await lines({ query: "needle" })).toEqual([4, 3, 2, 1]);
    expect(await lines({ query: "NEEDLE", caseSensitive: true })).toEqual([3]);
  });

  test("keeps to the project, with its subfolders and its main worktree", async () => {
    const { search, transcript, said, root, box } = setUp();
    for (const cwd of [root, join(root, "sub"), `${root}-two`]) transcript(cwd, [said("needle", { cwd })]);
    box.write(".claude/transcripts/old.jsonl", jsonl([{ type: "user", content: "needle" }]));
    const count = async (project) => (await search({ query: "needle", project })).totalMatches;
    expect([await count(), await count("all"), await count("APP-two")]).toEqual([2, 4, 1]);
    box.write("linked/.git", `gitdir: ${join(root, ".git/worktrees/linked")}`);
    box.write("app/.git/worktrees/linked/commondir", "../..");
    const fromLinked = () => callerIn(join(box.dir, "linked"))("session_search", { query: "needle" });
    // Any folder can hold a `.git` file, so it counts only once the repository lists it too.
    expect(await fromLinked()).toContain('"totalMatches":0');
    box.write("app/.git/worktrees/linked/gitdir", join(box.dir, "linked/.git"));
    expect(await fromLinked()).toContain('"totalMatches":2');
  });

  test("gives the newest, counts all, and filters by age and session", async () => {
    const { search, transcript, said, root } = setUp();
    const ago = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
    transcript(
      root,
      [5, 1, 9, 3, 7].map((days) => said(`xx needle ${days} yy`, { timestamp: ago(days), sessionId: `d${days}` })),
    );
    expect(await search({ query: "needle", limit: 2, contextChars: 2 })).toMatchObject({
      totalMatches: 5,
      note: expect.stringContaining("2 of 5"),
      results: [{ excerpt: "…x needle 1…", role: "user" }, { sessionId: "d3" }],
    });
    expect((await search({ query: "needle", since: "4d" })).totalMatches).toBe(2);
    expect((await search({ query: "needle", since: ago(6) })).totalMatches).toBe(3);
    expect((await search({ query: "needle", sessionId: "d9" })).totalMatches).toBe(1);
    await expect(search({ query: "needle", since: "3 days" })).rejects.toThrow("neither an age");
  });

  test("reads across chunks, passes an oversized line, and can be cancelled", async () => {
    const { search, transcript, said, root } = setUp();
    transcript(root, [said(`${"한".repeat(400_000)} needle`), said("x".repeat(33 * 2 ** 20)), said("needle")]);
    expect(await search({ query: "needle", contextChars: 2 })).toMatchObject({
      results: [{ line: 3 }, { line: 1, excerpt: "…한 needle" }],
      skipped: [expect.stringContaining("line 2")],
    });
    await expect(callerIn(root, AbortSignal.abort())("session_search", { query: "x" })).rejects.toThrow("aborted");
  });

  test("any part of a text is found in it, however its JSON is escaped", () => {
    const text = fc.string({ unit: fc.constantFrom(...'aB1 \n"\\/.*([é한'), maxLength: 30 });
    fc.assert(
      fc.property(text, text, text, (before, part, after) => {
        fc.pre(part.trim() !== "");
        const matcher = matcherFor(part.trim().toUpperCase(), false, 5);
        const json = JSON.stringify(before + part + after)
          .replace("é", "\\u00e9")
          .replace("/", "\\/");
        expect(matcher.mayMatch(json)).toBe(true);
        expect(matcher.excerpt(before + part + after)).toContain(part.trim().replace(/\s+/g, " "));
      }),
    );
  });
});
