import { chmodSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, parse } from "node:path";
import { parse as parseToml, stringify } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { childEnvironment } from "../../src/config/environment.ts";
import { takeForwarded } from "../../src/config/forwarded.ts";
import { HOSTS } from "../../src/import/hosts.ts";
import { hostLaunch } from "../../src/import/launch.ts";
import { runtimePath } from "../../src/import/runtime-path.ts";
import { run } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { FACADE, tool } from "../support/sandbox.ts";
import { FILES, machine, moved, reasons, TOKEN } from "./machine.ts";

const posix = test.skipIf(process.platform === "win32");

test.each([
  ["claude-code", { env: { PATH: "${PATH}+" } }, { PATH: "p+", OUTER: "o", A_TOKEN: TOKEN }],
  ["claude-desktop", { env: { A: "${OUTER}" } }, { PATH: "p", A: "${OUTER}" }],
  ["codex", { env_vars: ["OUTER"] }, { PATH: "p", OUTER: "o" }],
  ["gemini", { env: { B: "${UNSET}" } }, { PATH: "p", OUTER: "o" }],
])("%s starts the gateway with its own environment and folder", (id, entry, env) => {
  const box = machine();
  const origin = { ...box.origin(), env: { PATH: "p", OUTER: "o", A_TOKEN: TOKEN } };
  const launch = hostLaunch(
    HOSTS.find((host) => host.id === id),
    { command: "node", args: ["a"], ...entry },
    origin,
  );
  expect(launch).toEqual({
    command: "node",
    args: ["a"],
    env,
    cwd: id === "claude-desktop" ? parse(box.dir).root : box.dir,
  });
});

posix("a command that only this shell finds stays, and one in Yarn's global folder moves", async () => {
  const box = machine();
  const { command, args } = box.server();
  const install = (name) => {
    const file = box.write(name, `#!/bin/sh\nexec ${[command, ...args].map((word) => `'${word}'`).join(" ")}\n`);
    chmodSync(file, 0o755);
    return dirname(file);
  };
  const folders = ["yarn/global/node_modules/.bin/lasting", "_npx/1/node_modules/.bin/passing"].map(install);
  box.write(FILES.cursor, { mcpServers: { lasting: { command: "lasting" }, passing: { command: "passing" } } });
  const { report } = await box.import([], { PATH: [...folders, process.env.PATH].join(delimiter) });
  expect([moved(report), Object.keys(reasons(report))]).toEqual([["lasting"], ["passing"]]);
});

test("no server moves behind a gateway whose Node is gone", async () => {
  const box = machine();
  const facade = { command: join(box.dir, "gone", "node"), args: [FACADE] };
  box.write(FILES.cursor, { mcpServers: { facade, a: box.server() } });
  expect(reasons((await box.import()).report).a).toContain("not found");
});

test("a host that passes few variables is told to pass the network's, for a remote server", async () => {
  const box = machine();
  const { url } = await mockHttp({ tools: [tool("echo")] });
  box.write(FILES.codex, stringify({ mcp_servers: { web: { url } } }));
  await box.import([], { NO_PROXY: "*" });
  expect(parseToml(box.read(FILES.codex)).mcp_servers.facade.env_vars).toEqual(["NO_PROXY"]);
});

test("where Claude Code withholds its environment, a server gets only what it names", async () => {
  const box = machine();
  box.write(".claude/settings.json", { env: { CLAUDE_CODE_MCP_ALLOWLIST_ENV: "1" } });
  box.write(FILES["claude-code"], {
    mcpServers: { a: { ...box.server(), env: { KEY: "${A_TOKEN}" }, timeout: 30_000 } },
  });
  await box.import([], { A_TOKEN: TOKEN });
  expect(box.config().a.upstream.inheritEnv).toBeUndefined();
  const { env, timeout } = box.json(FILES["claude-code"]).mcpServers.facade;
  expect([env.MCP_FACADE_FORWARDED_A_TOKEN, timeout]).toEqual(["${A_TOKEN:-}", undefined]);
});

test("the closing table claims tokens only for a host with no search of its own", async () => {
  const box = machine();
  for (const id of ["claude-code", "cursor"])
    box.write(FILES[id], { mcpServers: { a: box.server(), b: box.server() } });
  const { stdout } = await run(box, ["import", "--yes"]);
  expect(stdout).toMatch(/^Claude Code +2 +2 → 1 .*behind its own search$/m);
  expect(stdout).toMatch(/^Cursor +2 +2 → 1 .*\d → ~?\d+$/m);
});

test("in Codex, the SSH agent and the cloud account reach only the server that names them", async () => {
  const box = machine();
  const codex = HOSTS.find((host) => host.id === "codex");
  const outer = { SSH_AUTH_SOCK: "agent", AWS_PROFILE: "production" };
  const servers = { git: { ...box.server(), env_vars: Object.keys(outer) }, other: box.server() };
  box.write(FILES.codex, stringify({ mcp_servers: servers }));
  await box.import([], outer);
  const origin = { ...box.origin(), env: { ...box.env, ...outer } };
  const { env } = hostLaunch(codex, parseToml(box.read(FILES.codex)).mcp_servers.facade, origin);
  const forwarded = takeForwarded(env);
  const given = (name) => childEnvironment(box.config()[name].upstream, { ...origin, env, forwarded }).env;
  expect(given("git")).toMatchObject(outer);
  expect(Object.keys(given("other")).filter((name) => name in outer)).toEqual([]);
});

posix("a host's entry does not name Node by the link that fnm makes for one shell", () => {
  const box = machine();
  const { execPath } = process;
  const link = join(dirname(box.write("fnm_multishells/1_2/other", "")), "node");
  symlinkSync(execPath, link);
  // Windows leaves it so.
  process.execPath = link;
  onTestFinished(() => {
    process.execPath = execPath;
  });
  expect(runtimePath({ ...box.origin(), env: { PATH: dirname(link) } })).toBe(execPath);
});
