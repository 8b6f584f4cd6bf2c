import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { startHost, textOf } from "../support/host.ts";
import { ROOT } from "../support/sandbox.ts";
import { scratchProject } from "./scratch-project.ts";

const SWITCHES = { OMC_INTEROP_TOOLS_ENABLED: "1", OMX_OMC_INTEROP_ENABLED: "1", OMX_OMC_INTEROP_MODE: "Active" };
const MAIL = { teamName: "crew", fromWorker: "lead", toWorker: "one", body: "hello" };
const recordsIn = (text) => text.match(/^\{.*/gm).flatMap((line) => JSON.parse(line).records ?? JSON.parse(line));

function setUp() {
  const project = scratchProject();
  const teamFile = (name) => join(project.root, ".omx/state/team/crew", name);
  return {
    ...project,
    teamFile,
    interop: (name, args) => project.call(`interop_${name}`, args),
    writeTeam: (name, content) => project.box.write(join("app/.omx/state/team", name), content),
    mail: (worker) => JSON.parse(readFileSync(teamFile(`mailbox/${worker}.json`), "utf8")).messages,
    events: () => recordsIn(readFileSync(teamFile("events/events.ndjson"), "utf8")),
  };
}
beforeEach(() => {
  for (const [name, value] of Object.entries(SWITCHES)) vi.stubEnv(name, value);
});
afterEach(() => vi.unstubAllEnvs());

describe("between the two agents", () => {
  test("a task is stored as pending, and a long text goes to a file", async () => {
    const { interop, json } = setUp();
    const description = "한 word\n".repeat(300);
    const [{ id }] = recordsIn(
      await interop("send_task", { target: "omx", type: "test", description, context: { a: 1 } }),
    );
    expect(id).toMatch(/^task-\d{13}-[0-9a-f]{9}$/);
    const task = json(`state/interop/tasks/${id}.json`);
    expect(task).toMatchObject({ source: "omc", target: "omx", status: "pending", context: { a: 1 } });
    expect(task.description).toMatch(/^[^\n]{100,159}…$/);
    expect(readFileSync(task.descriptionArtifact.path, "utf8")).toBe(description);
    expect(task.descriptionArtifact).toMatchObject({
      sizeBytes: 2700,
      contentHash: createHash("sha256").update(description).digest("hex"),
    });
  });

  test("results come newest first, cuts are told, and bad files are named", async () => {
    const { interop, write } = setUp();
    for (const day of [1, 3, 2]) {
      const status = day === 1 ? "failed" : "completed";
      const task = { id: `t${day}`, source: "omx", target: "omc", description: "d", status, result: "r".repeat(300) };
      write(`state/interop/tasks/t${day}.json`, { ...task, createdAt: `2026-01-0${day}T00:00:00Z` });
    }
    write("state/interop/tasks/odd.json", { id: 1 });
    const text = await interop("read_results", { limit: 2 });
    expect(text).toMatch(/"total":3.*"skipped":\["[^"]*odd\.json is damaged \(id: /s);
    expect(recordsIn(text)).toMatchObject([
      { id: "t3", result: `${"r".repeat(199)}…`, wholeIn: expect.stringContaining("t3.json") },
      { id: "t2" },
    ]);
    expect(recordsIn(await interop("read_results", { status: "failed" }))).toMatchObject([{ id: "t1" }]);
    expect(await interop("read_results", { source: "omc" })).toContain('"records":[]');
  });

  test("only the messages shown are marked, and they keep their other fields", async () => {
    const { interop, write, json } = setUp();
    await interop("send_message", { target: "omc", content: "new", metadata: { k: 1 } });
    const old = { id: "m", source: "omc", target: "omx", content: "old", timestamp: "2020-01-01", read: false, own: 1 };
    write("state/interop/messages/m.json", old);
    const next = async () =>
      recordsIn(await interop("read_messages", { unreadOnly: true, markAsRead: true, limit: 1 }));
    expect(await next()).toMatchObject([{ content: "new", source: "omx", read: false, metadata: { k: 1 } }]);
    expect(await next()).toEqual([old]);
    expect(await next()).toEqual([]);
    expect(json("state/interop/messages/m.json")).toEqual({ ...old, read: true });
  });
});

describe("teams", () => {
  test("are listed from a manifest, else a config, and their tasks by number", async () => {
    const { interop, writeTeam } = setUp();
    writeTeam("a/manifest.v2.json", { task: "build", workers: [{ name: "one", role: "tester" }] });
    writeTeam("b/manifest.v2.json", "{");
    writeTeam("b/config.json", { agent_type: "planner", workers: [] });
    writeTeam("c/config.json", "[]");
    expect(recordsIn(await interop("list_omx_teams"))).toMatchObject([
      { name: "a", task: "build", agent_type: "tester", workers: ["one"] },
      { name: "b", agent_type: "planner" },
      { name: "c", unreadable: expect.stringContaining("config.json is damaged") },
    ]);
    for (const id of ["10", "2", "1"])
      writeTeam(`a/tasks/task-${id}.json`, { id, subject: "s", status: id === "1" ? "pending" : "blocked" });
    expect(recordsIn(await interop("read_omx_tasks", { teamName: "a", status: "blocked" }))).toMatchObject([
      { id: "2" },
      { id: "10" },
    ]);
  });

  test("mail needs both switches", async () => {
    vi.stubEnv("OMX_OMC_INTEROP_MODE", "observe");
    await expect(setUp().interop("send_omx_message", MAIL)).rejects.toThrow("OMX_OMC_INTEROP_MODE=active");
  });

  test("a broadcast skips its sender, and tells who did not get it", async () => {
    const { interop, writeTeam, mail, events, teamFile } = setUp();
    await expect(interop("send_omx_message", { ...MAIL, broadcast: true })).rejects.toThrow("has no manifest");
    writeTeam("crew/config.json", { workers: ["lead", "one", "../out", "two"].map((name) => ({ name })) });
    await expect(interop("send_omx_message", { ...MAIL, broadcast: true })).rejects.toThrow(
      /to one in.*Not sent to "\.\.\/out".*to two in/s,
    );
    expect(readdirSync(teamFile("mailbox"))).toEqual(["one.json", "two.json"]);
    expect(events()).toMatchObject(
      ["one", "two"].map((worker) => ({
        worker,
        team: "crew",
        type: "message_received",
        message_id: mail(worker)[0].message_id,
      })),
    );
  });

  test("a damaged mailbox is kept, and another's is left alone", async () => {
    const { interop, writeTeam, kept, mail } = setUp();
    writeTeam("crew/mailbox/one.json", '{"worker": "one", "mess');
    await expect(interop("read_omx_messages", { teamName: "crew", workerName: "one" })).rejects.toThrow("is damaged");
    expect(kept(await interop("send_omx_message", MAIL))).toBe('{"worker": "one", "mess');
    expect(mail("one")).toMatchObject([{ from_worker: "lead", to_worker: "one", body: "hello" }]);
    writeTeam("crew/mailbox/one.json", { worker: "One", messages: [] });
    await expect(interop("send_omx_message", MAIL)).rejects.toThrow("belongs to One");
  });

  test("no name or link leads outside the team's folder", async () => {
    const { interop, box, teamFile } = setUp();
    for (const field of ["teamName", "toWorker"]) {
      for (const name of ["..", "../x", "a/b", "a\\b"]) {
        await expect(interop("send_omx_message", { ...MAIL, [field]: name })).rejects.toThrow("and no path");
      }
    }
    for (const folder of [teamFile(""), join(box.dir, "outside")]) mkdirSync(folder, { recursive: true });
    symlinkSync(join(box.dir, "outside"), teamFile("mailbox"));
    await expect(interop("send_omx_message", MAIL)).rejects.toThrow("symbolic link");
    expect(readdirSync(join(box.dir, "outside"))).toEqual([]);
  });

  test("a sender waits for oh-my-codex's lock, unless its holder has died", async () => {
    const { interop, writeTeam, teamFile, mail, call } = setUp();
    writeTeam("crew/mailbox/.lock-one/owner", `${process.ppid}.1.a`);
    const sending = interop("send_omx_message", MAIL);
    await call("notepad_write_manual", { content: "Another call goes ahead." });
    expect(readdirSync(teamFile("mailbox"))).toEqual([".lock-one"]);
    writeTeam("crew/mailbox/one.json", { worker: "one", messages: [{ body: "theirs" }] });
    writeTeam("crew/mailbox/.lock-one/owner", `${2 ** 31 - 4}.1.a`);
    await sending;
    expect(mail("one").map(({ body }) => body)).toEqual(["theirs", "hello"]);
  });

  test("a full disk leaves no lock on a mailbox", async () => {
    const { box, root, teamFile } = setUp();
    const full = { FULL_DISK: box.write("full", ""), NODE_OPTIONS: `--require ${ROOT}/test/support/full-disk.cjs` };
    const host = await startHost(box, { cwd: root, env: { ...SWITCHES, ...full } });
    expect(textOf(await host.call("t__interop_send_omx_message", MAIL))).toContain("ENOSPC");
    expect(readdirSync(teamFile("mailbox"))).toEqual([]);
  });

  test("senders in several processes lose nothing", async () => {
    const { box, root, mail, events, interop } = setUp();
    const hosts = await Promise.all([0, 1, 2].map(() => startHost(box, { cwd: root, env: SWITCHES })));
    const bodies = Array.from({ length: 60 }, (_, n) => `m${n}`);
    await Promise.all(bodies.map((body, n) => hosts[n % 3].call("t__interop_send_omx_message", { ...MAIL, body })));
    expect(
      mail("one")
        .map(({ body }) => body)
        .sort(),
    ).toEqual(bodies.toSorted());
    expect(events()).toHaveLength(60);
    const text = await interop("read_omx_messages", { teamName: "crew", workerName: "one" });
    expect(text).toContain('"total":60');
    expect(recordsIn(text)).toEqual(mail("one").slice(-20));
  });
});
