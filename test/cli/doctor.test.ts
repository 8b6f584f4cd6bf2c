import { dirname } from "node:path";
import { parse as parseToml, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { machine, TOKEN } from "../import/machine.ts";
import { run } from "../support/host.ts";
import { FACADE } from "../support/sandbox.ts";

const CODEX = ".codex/config.toml";
const doctor = async (box, args = [], env = {}) => {
  const { status, stdout } = await run(box, ["doctor", "--json", ...args], { env });
  const report = JSON.parse(stdout);
  return { status, ...report, problems: report.findings.map(({ subject, problem }) => `${subject}: ${problem}`) };
};
const having = (...texts) => texts.map((text) => expect.stringContaining(text));

test("a moved Node and package are repaired only on request, and the import can still be undone", async () => {
  const box = machine();
  const servers = { db: { ...box.server(), env: { API_TOKEN: TOKEN } } };
  box.write(".claude.json", { mcpServers: servers });
  box.write(CODEX, `# Mine.\n${stringify({ mcp_servers: servers })}`);
  await box.import();
  const { command } = box.json(".claude.json").mcpServers.facade;
  box.write(".claude.json", box.read(".claude.json").replace(`"${command}"`, '"/gone/bin/node"'));
  box.write(CODEX, box.read(CODEX).replace(FACADE, "/gone/dist/facade.cjs"));

  const asked = await doctor(box, ["--fix"]);
  expect(asked).toMatchObject({
    status: 1,
    applied: false,
    problems: having("/gone/bin/node", "/gone/dist/facade.cjs"),
  });
  expect(box.read(CODEX)).toContain("/gone/");
  expect(await doctor(box, ["--fix", "--yes"])).toMatchObject({
    status: 0,
    hosts: [{ starts: true }, { starts: true }],
  });

  await box.undo();
  expect([box.json(".claude.json").mcpServers, parseToml(box.read(CODEX)).mcp_servers]).toEqual([servers, servers]);
  expect(box.read(CODEX)).toContain("# Mine.");
}, 60_000);

test("it finds what is wrong in one host's environment, a missing secret, an unreachable server and stale rules", async () => {
  const box = machine();
  const gateway = (profile) => ({ command: process.execPath, args: [FACADE, "--profile", profile], env: box.env });
  box.write(".claude.json", { mcpServers: { facade: gateway("claude-code") } });
  box.write(CODEX, stringify({ mcp_servers: { facade: gateway("codex") } }));
  const permissions = {
    allow: ["mcp__facade__a__env", "mcp__facade__gone__x", "mcp__facade__off__x", "mcp__facade__discover"],
    deny: ["mcp__facade__a__echo"],
  };
  box.write(".claude/settings.json", { permissions });
  box.configure({
    $profiles: { "claude-code": { deny: ["gone__*", "off__x"] }, codex: {}, spare: {} },
    a: { upstream: { ...box.server(), env: { A: "${FROM_SHELL}" } }, used: ["env"], deny: ["wirte"] },
    b: { upstream: { command: "${secret:B}" } },
    c: { upstream: box.server(), profiles: ["spare"] },
    off: { upstream: box.server(), disabled: true },
  });
  const { status, problems, findings } = await doctor(box, [], { FROM_SHELL: "1" });
  expect(status).toBe(1);
  expect(problems.toSorted()).toEqual(
    having('deny "a__echo"', 'allow "gone__x"', '"wirte"', "FROM_SHELL", "secret set B", "c: no host can", '"gone__*"'),
  );
  expect(findings.find(({ problem }) => problem.includes("FROM_SHELL")).hosts).toEqual(["Codex"]);

  await doctor(box, ["--fix", "--yes", "--profile", "claude-code"], { FROM_SHELL: "1" });
  expect(box.json(".claude/settings.json").permissions).toEqual({
    ...permissions,
    allow: permissions.allow.toSpliced(1, 1),
  });
}, 60_000);

test("a host that starts another version is pointed at this one, and a project's server keeps its approval", async () => {
  const box = machine();
  const old = box.write("old/dist/facade.cjs", "process.exit(2)");
  box.write(".claude.json", { mcpServers: { facade: { command: process.execPath, args: [old], env: box.env } } });
  const settings = { permissions: { allow: ["mcp__facade__shop__query"] } };
  box.write(".claude/settings.json", settings);
  box.configure({ db: { upstream: box.server() } });
  const cwd = dirname(box.write("shop/.mcp-facade.json", { shop: { upstream: box.server() } }));
  await run(box, ["trust", "--yes"], { cwd });
  expect((await doctor(box)).problems).toEqual(having("another version", "exited with code 2", "has no profile"));
  expect(await doctor(box, ["--fix", "--yes"])).toMatchObject({ status: 0, problems: [] });
  expect(box.json(".claude.json").mcpServers.facade.args).toEqual([FACADE, "--profile", "claude-code"]);
  expect(box.json(".claude/settings.json")).toEqual(settings);
}, 60_000);
