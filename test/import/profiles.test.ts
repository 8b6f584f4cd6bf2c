import { join } from "node:path";
import { expect, test } from "vitest";
import { valueFingerprint } from "../../src/import/journal.ts";
import { planMigration } from "../../src/import/migrate.ts";
import { fingerprint } from "../../src/text/fingerprint.ts";
import { run } from "../support/host.ts";
import { FACADE } from "../support/sandbox.ts";
import { FILES, machine, moved } from "./machine.ts";

const CLAUDE = FILES["claude-code"];
const CONFIG = "facade-home/facade.servers.json";

/** What an import left before there were profiles. Returns the hosts' files as they were before it. */
function importedWithOnly(box, lists) {
  const config = box.configure({ mine: { upstream: box.server() } });
  const journal = { format: 1, rewrites: [], additions: [], created: [] };
  const originals = {};
  for (const [host, name] of Object.entries(lists)) {
    const entry = { upstream: box.server() };
    box.configure({ ...box.config(), [name]: entry });
    const backup = box.write(`facade-home/import/backups/${host}`, { mcpServers: { [name]: entry.upstream } });
    originals[FILES[host]] = box.read(`facade-home/import/backups/${host}`);
    const script = box.write("older/dist/facade.cjs", "");
    const facade = { command: process.execPath, args: [script, "--config", join(box.dir, CONFIG), "--only", name] };
    const file = box.write(FILES[host], { mcpServers: { facade } });
    const gateway = { name: "facade", written: valueFingerprint(facade) };
    const written = fingerprint(box.read(FILES[host]));
    const servers = [{ name, as: name }];
    journal.rewrites.push({ host, config, file, section: ["mcpServers"], backup, written, gateway, servers });
    journal.additions.push({ config, name, written: valueFingerprint(entry), secrets: [] });
  }
  box.write("facade-home/import/journal.json", journal);
  return originals;
}

test("a server added by hand reaches every host, and a deleted one harms none", async () => {
  const box = machine();
  box.write(CLAUDE, { mcpServers: { a: box.server(), b: box.server() } });
  box.write(FILES.cursor, { mcpServers: { c: box.server() } });
  await box.import();
  box.configure({ ...box.config(), a: undefined, mine: { upstream: box.server() } });
  expect([box.served(CLAUDE), box.served(FILES.cursor)]).toEqual(["b,mine", "c,mine"]);
});

test.each([
  ["import", (box) => box.import(["--host", "cursor"])],
  ["the migration alone", (box) => planMigration(undefined, box.origin()).apply()],
])("%s gives every entry with an imported --only a profile, and undo is still exact", async (_how, migrate) => {
  const box = machine();
  const originals = importedWithOnly(box, { "claude-code": "a", cursor: "b" });
  expect(planMigration(undefined, box.origin()).hosts).toMatchObject([
    { profile: "claude-code", gains: ["mine"] },
    { profile: "cursor", gains: ["mine"] },
  ]);
  await migrate(box);
  expect([box.served(CLAUDE), box.served(FILES.cursor)]).toEqual(["mine,a", "mine,b"]);
  expect(box.json(CLAUDE).mcpServers.facade.args[0]).toBe(FACADE);
  expect(planMigration(undefined, box.origin()).hosts).toEqual([]);

  await box.undo("--host", "cursor");
  expect(box.served(CLAUDE)).toBe("mine,a");
  await box.undo();
  expect(box.snapshot()).toMatchObject(
    Object.fromEntries(Object.entries(originals).map(([name, text]) => [join(name), text])),
  );
  expect(box.config()).toEqual({ mine: { upstream: expect.anything() } });
});

test("an --only that the user wrote stays, and gains what is imported", async () => {
  const box = machine();
  box.configure({ one: { upstream: box.server() }, two: { upstream: box.server() } });
  const facade = { command: process.execPath, args: [FACADE, "--only", "one"] };
  box.write(CLAUDE, { mcpServers: { facade, a: box.server() } });
  const before = box.read(CONFIG);
  await box.import();
  expect(box.served(CLAUDE)).toBe("one,a");
  await box.undo();
  expect(box.read(CONFIG)).toBe(before);
});

test.each([[[]], [["--host", "claude-code"]]])(
  "a rule that one host has is its profile's, and makes no second server: %j",
  async (first) => {
    const box = machine();
    const mcpServers = { db: box.server() };
    box.write(CLAUDE, { mcpServers });
    box.write(".claude/settings.json", { permissions: { deny: ["mcp__db__echo"] } });
    box.write(FILES.cursor, { mcpServers });
    await box.import(first);
    await box.import();
    expect([box.served(CLAUDE), box.served(FILES.cursor)]).toEqual(["db", "db"]);
    const call = async (profile) => (await run(box, ["call", "db__echo", "--profile", profile])).status;
    expect([await call("claude-code"), await call("cursor")]).toEqual([1, 0]);
    await box.undo();
    expect(box.has(CONFIG)).toBe(false);
  },
);

test.each([[true], [false]])(
  "a project's file and the user's each get a gateway, in either order: %s",
  async (isUserFirst) => {
    const box = machine();
    box.write(CLAUDE, { projects: { [join(box.dir, "app")]: {} }, mcpServers: { a: box.server() } });
    const project = ["--from", box.write("app/.mcp.json", { mcpServers: { b: box.server() } })];
    const reports = [];
    for (const args of isUserFirst ? [[], project] : [project, []]) reports.push((await box.import(args)).report);
    expect(reports.flatMap(moved).sort()).toEqual(["a", "b"]);
    const [user, local] = isUserFirst ? ["facade", "facade-2"] : ["facade-2", "facade"];
    expect([box.served(CLAUDE, user), box.served("app/.mcp.json", local)]).toEqual(["a", "b"]);
    expect(JSON.stringify(reports)).toContain("do not commit");
  },
);
