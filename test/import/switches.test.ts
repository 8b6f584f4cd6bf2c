import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import loadSqlite from "@sqlite.org/sqlite-wasm";
import { expect, onTestFinished, test } from "vitest";
import { stateReader } from "../../src/import/files/sqlite.ts";
import { makePlan } from "../../src/import/plan.ts";
import { run, startHost, textOf } from "../support/host.ts";
import { FILES, machine, moved, reasons } from "./machine.ts";

const [sqlite, readState] = [await loadSqlite(), await stateReader()];
const hasPython = spawnSync("python3", ["-c", "import sqlite3"]).status === 0;

const CODE = dirname(FILES.vscode);
const CURSOR = CODE.replace("Code", "Cursor");
const PROFILE = "globalStorage/state.vscdb";
const WORKSPACE = "workspaceStorage/1a/state.vscdb";
const SETTINGS = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser";
const SERVERS = { db: { command: "db-server" }, dbx: { command: "other-server" } };
const DB = "mcp.config.usrlocal.db";

function writeState(box, name, items) {
  const database = new sqlite.oo1.DB();
  database.exec("CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)");
  for (const [key, value] of Object.entries(items))
    database.exec({ sql: "INSERT INTO ItemTable VALUES (?, ?)", bind: [key, JSON.stringify(value)] });
  mkdirSync(dirname(join(box.dir, name)), { recursive: true });
  writeFileSync(join(box.dir, name), sqlite.capi.sqlite3_js_db_export(database));
  database.close();
}

/** What becomes of `db`: its entry's rules, why it stays, or why the switches are not known. */
function fateOf(files, choice = {}) {
  const box = machine();
  for (const [name, content] of Object.entries(files)) {
    if (name.endsWith(".vscdb") && typeof content !== "string") writeState(box, name, content);
    else box.write(name, content);
  }
  const [{ moves, stays, unseen }] = makePlan({ hosts: [], readState, ...choice }, box.origin()).hosts;
  const { upstream, inheritEnv, ...rules } = moves.find(({ as }) => as === "db")?.entry ?? {};
  return unseen ? `unseen: ${unseen}` : (stays.find(({ name }) => name === "db")?.reason ?? rules);
}

const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, it]) => [`${folder}/${name}`, it]));
const code = (files) => under(CODE, { "mcp.json": { servers: SERVERS }, ...files });
const cursor = (files, rest) => ({ [FILES.cursor]: { mcpServers: SERVERS }, ...under(CURSOR, files), ...rest });
const enabled = (isOn, id = DB) => ({ "mcp.enablement": [[id, isOn]] });
const catalog = (serverName, ...names) => ({
  mcpToolCache: {
    serverTools: [
      [DB, { serverName, tools: names.map((name) => ({ name: name.replace(".", "_"), serverToolName: name })) }],
    ],
  },
});
const picked = (isSetOn, tools) => ({
  "chat/selectedTools": { version: 2, toolSetEntries: [[DB, isSetOn]], toolEntries: Object.entries(tools) },
});
const NO_DROP = {
  ...catalog(undefined, "query", "drop"),
  ...picked(false, { mcp_db_query: true, mcp_db_drop: false }),
};
const ACCOUNT = "defaultAccount.cachedPolicyData";
const account = (policyData) => ({ [ACCOUNT]: { accountPolicyData: { policyData } } });
const LONG = "l".repeat(70);

test.each([
  ["nothing is off", code({ [PROFILE]: enabled(false, `${DB}x`) }), {}],
  ["a server is off", code({ [PROFILE]: enabled(false), [WORKSPACE]: {} }), { disabled: true }],
  ["a project's server of that name is off", code({ [WORKSPACE]: enabled(false, "mcp.config.ws0.db") }), {}],
  [
    "it is off in Insiders alone",
    { ...code({}), [`${CODE.replace("Code", "Code - Insiders")}/${PROFILE}`]: enabled(false) },
    {},
  ],
  [
    "it is off in one workspace",
    code({
      [PROFILE]: {},
      [WORKSPACE]: enabled(false),
      "workspaceStorage/1a/workspace.json": { folder: "file:///shop" },
    }),
    /shop\): it is switched off/,
  ],
  ["it is on in one workspace", code({ [PROFILE]: enabled(false), [WORKSPACE]: enabled(true) }), /switched off here/],
  [
    "it is off in one profile",
    code({ [PROFILE]: {}, [`profiles/p/${PROFILE}`]: enabled(false) }),
    /profiles.*switched off/,
  ],
  ["the gateway is off", code({ [PROFILE]: enabled(false, "mcp.config.usrlocal.facade") }), /gateway is switched off/],
  ["a tool is off", code({ [PROFILE]: NO_DROP }), { allow: ["query"] }],
  ["a tool is off in one profile", code({ [PROFILE]: NO_DROP, [`profiles/p/${PROFILE}`]: {} }), /on elsewhere/],
  ["an old version has it off in a workspace", code({ [PROFILE]: {}, [WORKSPACE]: NO_DROP }), /on elsewhere/],
  ["a profile has replaced that choice", code({ [PROFILE]: picked(true, {}), [WORKSPACE]: NO_DROP }), {}],
  ["all tools are off", code({ [PROFILE]: { ...NO_DROP, ...picked(false, {}) } }), { allow: [] }],
  [
    "ids have the announced name, numbered and cut short",
    code({
      [PROFILE]: {
        ...catalog("Big Database Server", "a.b", "drop", LONG),
        ...picked(false, {
          mcp_big_database2_a_b: true,
          mcp_big_database2_drop: false,
          [`mcp_big_database2_${LONG}`.slice(0, 64)]: true,
        }),
      },
    }),
    { allow: ["a.b", LONG] },
  ],
  [
    "two servers may have the id",
    code({ [PROFILE]: { ...NO_DROP, ...picked(false, { mcp_db_drop: true, mcp_db2_drop: false }) } }),
    /not clear which/,
  ],
  ["its tools are not known", code({ [PROFILE]: picked(false, { mcp_other_drop: false }) }), /not clear which/],
  [
    "a tool is off in the first format",
    code({ [PROFILE]: { ...NO_DROP, "chat/selectedTools": { disabledTools: ["mcp_db_drop"] } } }),
    { deny: ["drop"] },
  ],
  ["the account limits nothing", code({ [PROFILE]: account({ mcp: true, mcpAccess: "allow_all" }) }), {}],
  [
    "the account allows only a registry",
    code({ [PROFILE]: account({ mcpAccess: "registry_only" }) }),
    /Copilot account/,
  ],
  [
    "the account denies a server",
    code({ [PROFILE]: account({ managedSettings: { deniedMcpServers: '[{"serverName":"db"}]' } }) }),
    /Copilot account/,
  ],
  [
    "an older version has the account's list",
    code({ [PROFILE]: { [ACCOUNT]: { policyData: { managedSettings: { allowedMcpServers: "[]" } } } } }),
    /Copilot account/,
  ],
  [
    "a setting allows only a registry",
    code({ "settings.json": { "chat.mcp.access": "registry" } }),
    /registry's servers/,
  ],
  ["the format is newer", code({ [PROFILE]: { "chat/selectedTools": { version: 3 } } }), /^unseen: .*not known/],
  [
    "a database is damaged",
    code({ [WORKSPACE]: "x".repeat(5000) }),
    /^unseen: .*cannot be read \(file is not a database/,
  ],
  [
    "Cursor has nothing off",
    cursor({ [PROFILE]: { [SETTINGS]: {}, "cursor/disabledGlobalMcpServers": ["user-dbx"] } }),
    {},
  ],
  ["Cursor has it off", cursor({ [PROFILE]: { "cursor/disabledGlobalMcpServers": ["user-db"] } }), /switched off here/],
  [
    "Cursor has it off in a workspace",
    cursor({ [WORKSPACE]: { "cursor/disabledMcpServers": ["user-db"] } }),
    /1a.*switched off/,
  ],
  ["Cursor's CLI has it off", cursor({}, { ".cursor/projects/shop/mcp-disabled.json": ["db"] }), /shop.*switched off/],
  [
    "Cursor has a tool off",
    cursor({
      [PROFILE]: { [SETTINGS]: { mcpDisabledTools: ["user-db|drop", "user-dbx|query", "project-0-a-db|query"] } },
    }),
    { deny: ["drop"] },
  ],
  ["Cursor's format is another", cursor({ [PROFILE]: { [SETTINGS]: { mcpDisabledTools: ["db:drop"] } } }), /^unseen: /],
  [
    "Cursor's team lists the servers",
    cursor({
      [PROFILE]: { "adminSettings.cached": { allowedMcpConfiguration: { allowedMcpServers: [{ command: "x" }] } } },
    }),
    /in your team/,
  ],
  ["Cursor's team has no list", cursor({ [PROFILE]: { "adminSettings.cached": { allowedMcpConfiguration: {} } } }), {}],
  ["Cursor's data lie elsewhere", cursor({}, { ".cursor/argv.json": {} }), /^unseen: .*no database/],
  ["Cursor's window is remote", cursor({}, { ".cursor-server/x": "" }), /^unseen: .*another machine/],
])("%s", (_, files, expected) => {
  if (expected instanceof RegExp) expect(fateOf(files)).toMatch(expected);
  else expect(fateOf(files)).toEqual(expected);
});

test("a project's file has the switches of a project's servers", () => {
  const files = {
    "app/.cursor/mcp.json": { mcpServers: SERVERS },
    [`${CURSOR}/${WORKSPACE}`]: { "cursor/disabledMcpServers": ["project-0-app-db"] },
  };
  expect(fateOf(files, { from: "app/.cursor/mcp.json" })).toMatch(/switched off here/);
});

test.skipIf(!hasPython)(
  "an open database is read with its log, without what is not committed, and left as it is",
  async () => {
    const { dir } = machine();
    const file = join(dir, "stäte 100%.vscdb");
    const program = `
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("""PRAGMA journal_mode=WAL; PRAGMA cache_size=1;
  CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
  INSERT INTO ItemTable VALUES ('a', 'old'); PRAGMA wal_checkpoint(TRUNCATE);
  INSERT INTO ItemTable VALUES ('a', 'new'), ('b', x'6869');
  BEGIN; INSERT INTO ItemTable VALUES ('a', zeroblob(200000));""")
print(flush=True)
sys.stdin.read()
db.close()`;
    const writer = spawn("python3", ["-c", program, file]);
    onTestFinished(() => void writer.kill());
    await once(writer.stdout, "data");
    const files = () =>
      readdirSync(dir).flatMap((name) =>
        name.includes("vscdb") ? [name, name.endsWith("-shm") || readFileSync(join(dir, name), "hex")] : [],
      );
    for (const isOpen of [true, false]) {
      if (!isOpen) await Promise.all([once(writer, "exit"), writer.stdin.end()]);
      const before = files();
      expect(before.some((name) => /-wal$/.test(name))).toBe(isOpen);
      expect(Object.fromEntries(readState(file, ["a", "b", "c"]))).toEqual({ a: "new", b: "hi" });
      expect(files()).toEqual(before);
    }
  },
);

test("a tool that is off in one host is refused there, and works in another", async () => {
  const box = machine();
  const db = box.server();
  for (const id of ["cursor", "windsurf"]) box.write(FILES[id], { mcpServers: { db } });
  box.write(FILES.vscode, { servers: { db } });
  writeState(box, `${CURSOR}/${PROFILE}`, { [SETTINGS]: { mcpDisabledTools: ["user-db|count"] } });
  writeState(box, `${CODE}/${PROFILE}`, { ...catalog("db", "echo", "count"), ...picked(false, { mcp_db_echo: true }) });
  const { status, stderr, report } = await box.import();
  expect({ status, stderr, stays: reasons(report) }).toEqual({
    status: 0,
    stderr: expect.not.stringMatching(/sqlite/i),
    stays: {},
  });
  for (const { host: id, moves } of report.hosts) {
    const host = await startHost(box, { args: ["--profile", id] });
    const call = (tool) => host.call(`${moves[0].as}__${tool}`);
    expect([id, textOf(await call("echo")), (await call("count")).isError === true]).toEqual([
      id,
      "{}",
      id !== "windsurf",
    ]);
    await host.close();
  }
  expect((await box.undo()).report.notes).toEqual([expect.stringContaining('switch off those of "db"')]);
});

test("a script moves Claude Desktop's servers only with --assume-on, which overrides no switch that is read", async () => {
  const box = machine();
  box.write(FILES["claude-desktop"], { mcpServers: { notes: box.server() } });
  box.write(FILES.cursor, { mcpServers: { db: box.server() } });
  writeState(box, `${CURSOR}/${PROFILE}`, { "cursor/disabledGlobalMcpServers": ["user-db"] });
  box.write(`${CURSOR}/${WORKSPACE}`, "damaged".repeat(1000));
  const { status, report } = await box.import(["--assume-on", "cursor"]);
  expect([status, report.applied, reasons(report).notes]).toEqual([
    0,
    false,
    expect.stringContaining("--assume-on claude-desktop"),
  ]);
  expect(moved((await box.import(["--assume-on", "claude-desktop,cursor"])).report)).toEqual(["notes"]);
});

test.each([
  [["y", "y"], ["facade"]],
  [
    ["n", "n", "y", "y"],
    ["notes", "facade"],
  ],
])("at a terminal, the answers %j leave %j in Claude Desktop", async (answers, left) => {
  const box = machine();
  box.write(FILES["claude-desktop"], { mcpServers: { notes: box.server(), mail: box.server() } });
  const preload = box.write(
    "terminal.cjs",
    `process.stdin.isTTY = process.stderr.isTTY = true;
     const answers = ${JSON.stringify(answers)};
     const input = new (require("node:stream").PassThrough)();
     Object.defineProperty(process, "stdin", { value: Object.assign(input, { isTTY: true }) });
     const write = process.stderr.write.bind(process.stderr);
     process.stderr.write = (text, ...rest) => {
       if (String(text).includes("[y/N]") && answers.length > 0) setImmediate(() => input.write(answers.shift() + "\\n"));
       return write(text, ...rest);
     };`,
  );
  const { status } = await run(box, ["import"], { env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } });
  expect([status, Object.keys(box.json(FILES["claude-desktop"]).mcpServers)]).toEqual([0, left]);
});
